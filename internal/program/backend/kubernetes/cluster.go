package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	batch "k8s.io/client-go/kubernetes/typed/batch/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	networking "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/klog/v2"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	callTimeout = 25 * time.Second
	// stopPatience is how long Remove waits for a node, which may be down, to report that a pod has ended.
	stopPatience = 15 * time.Second
)

// cluster implements local.Backend and local.Timekeeper.
type cluster struct {
	target
	host     provider.Host
	http     *http.Client
	core     core.CoreV1Interface
	pods     core.PodInterface
	jobs     batch.JobInterface
	policies networking.NetworkPolicyInterface
}

// silence keeps client-go from printing what it also returns, and every end of a stream.
var silence sync.Once

func reach(host provider.Host) (*cluster, error) {
	silence.Do(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })
	found, err := findTarget(host.Options)
	if err != nil {
		return nil, err
	}
	client, err := found.client()
	if err != nil {
		return nil, err
	}
	coreAPI, coreErr := core.NewForConfigAndClient(found.config, client)
	batchAPI, batchErr := batch.NewForConfigAndClient(found.config, client)
	networkingAPI, networkingErr := networking.NewForConfigAndClient(found.config, client)
	if err := errors.Join(coreErr, batchErr, networkingErr); err != nil {
		return nil, found.unusable(err)
	}
	return &cluster{
		target: found, host: host, http: client, core: coreAPI,
		pods: coreAPI.Pods(found.namespace), jobs: batchAPI.Jobs(found.namespace), policies: networkingAPI.NetworkPolicies(found.namespace),
	}, nil
}

func (c *cluster) Endpoint() string { return c.config.Host + ", namespace " + c.namespace }

func (c *cluster) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Start has nothing to do, since Create returns a pod that runs.
func (*cluster) Start(context.Context, string) error { return nil }

func (*cluster) Pause(context.Context, string) error {
	return provider.Unsupported(provider.FeaturePause)
}

func (*cluster) Resume(context.Context, string) error {
	return provider.Unsupported(provider.FeaturePause)
}

// Attach is a bridge too: the node would log all that the first process prints.
func (c *cluster) Attach(ctx context.Context, id string) (net.Conn, error) { return c.Bridge(ctx, id) }

func (c *cluster) Bridge(ctx context.Context, id string) (net.Conn, error) {
	pod, err := c.findPod(ctx, id)
	if err != nil {
		return nil, err
	} else if pod == nil {
		return nil, wire.ErrEnded
	}
	return c.connect(ctx, command{pod: pod.Name, container: sandboxContainer, argv: []string{pinnedGuest, wire.BridgeMode}})
}

// findPod returns nil if the sandbox has none.
func (c *cluster) findPod(ctx context.Context, id string) (*corev1.Pod, error) {
	pods, err := c.pods.List(ctx, metav1.ListOptions{LabelSelector: sandboxLabel + "=" + id})
	if err != nil || len(pods.Items) == 0 {
		return nil, c.explain("find the sandbox's pod", err)
	}
	return &pods.Items[0], nil
}

func hasEnded(pod *corev1.Pod) bool {
	return pod == nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed ||
		statusOf(pod, sandboxContainer).State.Terminated != nil
}

func (c *cluster) Status(ctx context.Context, id string) (provider.Status, error) {
	pod, err := c.findPod(ctx, id)
	if hasEnded(pod) || pod.DeletionTimestamp != nil {
		return provider.Stopped, err
	}
	return provider.Running, nil
}

// EndAfter measures the Job's age by this machine's clock alone, as the cluster's may differ.
func (c *cluster) EndAfter(ctx context.Context, id string, left time.Duration) error {
	job, err := c.jobs.Get(ctx, objectName(id), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return wire.ErrEnded
	} else if err != nil {
		return c.explain("read the sandbox's deadline", err)
	}
	created, err := time.Parse(time.RFC3339Nano, job.Annotations[createdAnnotation])
	if err != nil {
		created = job.CreationTimestamp.Time
	}
	return c.explain("set the sandbox's deadline", c.patchJob(ctx, id, "activeDeadlineSeconds", deadlineSeconds(time.Since(created)+left)))
}

func (c *cluster) patchJob(ctx context.Context, id, field string, value int64) error {
	_, err := c.jobs.Patch(ctx, objectName(id), types.MergePatchType, fmt.Appendf(nil, `{"spec":{%q:%d}}`, field, value), metav1.PatchOptions{})
	return err
}

// Remove ends the pod before the Job, whose deletion takes the NetworkPolicy away.
func (c *cluster) Remove(ctx context.Context, id string) error {
	pod, err := c.findPod(ctx, id)
	if err != nil {
		return err
	}
	if !hasEnded(pod) {
		if err := c.pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return c.explain("end the sandbox's pod", err)
		}
		_, _ = c.awaitPod(ctx, id, func(pod *corev1.Pod, waited time.Duration) (bool, error) {
			return hasEnded(pod) || waited > stopPatience, nil
		}) // the deletion stands either way
	}
	err = c.jobs.Delete(ctx, objectName(id), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return c.explain("delete the sandbox's Job", err)
}

// explain turns the API's failure at a task into an error with a code and a next step. It keeps nil.
func (c *cluster) explain(task string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	failure := &provider.Error{Message: fmt.Sprintf("cannot %s at %s: %s", task, c.config.Host, said(err.Error())), Cause: err}
	switch {
	case apierrors.IsUnauthorized(err):
		failure.Code, failure.Suggestion = provider.CodeAuth, "log in to the cluster again, until `kubectl get pods` works"
	case apierrors.IsForbidden(err):
		failure.Code, failure.Suggestion = provider.CodeAuthOther, "ask for the role in docs/providers/kubernetes.md, or set the option namespace to one where you have it"
	case apierrors.IsNotFound(err):
		failure.Code, failure.Suggestion = provider.CodeConfig, "check that the namespace "+c.namespace+" exists, or set the option namespace"
	case apierrors.IsInvalid(err):
		failure.Code, failure.Suggestion = provider.CodeConfig, "check the template's name and `agentbox provider config "+Name+"`"
	default:
		failure.Code, failure.Suggestion = provider.CodeConnection, "check that `kubectl --context "+c.context+" get pods` works"
	}
	return failure
}

// said makes a cluster's words fit for a message, in which a semicolon starts the next step.
func said(text string) string {
	return fmt.Sprintf("%.600s", strings.ReplaceAll(strings.TrimRight(ui.OneLine(text), ". "), "; ", ", "))
}
