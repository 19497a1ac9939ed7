package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	minPause, maxPause = 40 * time.Millisecond, 2 * time.Second
	// usualStart is how long a step may take before the cluster's events are read and shown.
	usualStart = 3 * time.Second
)

// awaitPod shows the sandbox's pod, or nil, to done until that is satisfied. It asks less often as time passes.
func (c *cluster) awaitPod(ctx context.Context, id string, done func(pod *corev1.Pod, waited time.Duration) (bool, error)) (*corev1.Pod, error) {
	for began := time.Now(); ; {
		pod, err := c.findPod(ctx, id)
		if err != nil {
			return nil, err
		}
		waited := time.Since(began)
		if isDone, err := done(pod, waited); isDone || err != nil {
			return pod, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(max(waited/10, minPause), maxPause)):
		}
	}
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// start follows a new Job until its pod runs.
type start struct {
	cluster         *cluster
	id              string
	job             types.UID
	scheduleTimeout time.Duration
	hadPod          bool
	// news is what the cluster last said about the wait.
	news string
}

// await returns the pod once that container runs, or says why it never will.
func (s *start) await(ctx context.Context, container string) (*corev1.Pod, error) {
	return s.cluster.awaitPod(ctx, s.id, func(pod *corev1.Pod, waited time.Duration) (bool, error) {
		if pod == nil && !s.hadPod {
			return false, s.whyNoPod(ctx, waited)
		}
		s.hadPod = true
		if err := whyFailed(pod); err != nil || statusOf(pod, container).State.Running != nil {
			return true, err
		}
		if waited > min(usualStart, s.scheduleTimeout) {
			return false, s.whySlow(ctx, pod, waited)
		}
		return false, nil
	})
}

// whyNoPod reads the Job's events, the only place that says why the API refused its pod.
func (s *start) whyNoPod(ctx context.Context, waited time.Duration) error {
	event, err := s.lastEvent(ctx, s.job)
	switch {
	case err != nil:
		return err
	case event.Reason == "FailedCreate":
		return refused(event.Message)
	case waited > s.scheduleTimeout:
		return failed("the cluster made no pod for the sandbox's Job", "check that its Job controller runs, and that no queue holds Jobs back")
	}
	return nil
}

func refused(why string) error {
	failure := failed("the cluster refused the sandbox's pod: "+said(why), "ask the cluster's administrator about that rule")
	switch {
	case strings.Contains(why, "RuntimeClass"):
		failure.Code, failure.Suggestion = provider.CodeConfig, "set the option runtime_class to one from `kubectl get runtimeclasses`"
	case strings.Contains(why, "PodSecurity"):
		failure.Suggestion = "the guest starts with NET_ADMIN, so use a namespace with the label pod-security.kubernetes.io/enforce=privileged"
	case strings.Contains(why, "quota"):
		failure.Code, failure.Suggestion = provider.CodeQuota, "end other sandboxes, or ask for less CPU or memory"
	}
	return failure
}

func (s *start) whySlow(ctx context.Context, pod *corev1.Pod, waited time.Duration) error {
	event, err := s.lastEvent(ctx, pod.UID)
	if err != nil {
		return err
	}
	news := said(event.Message)
	if pod.Spec.NodeName == "" && waited > s.scheduleTimeout {
		return failed("no node can take the sandbox's pod: "+cmp.Or(news, "the scheduler gives no reason"),
			"ask for less CPU or memory, or raise the option schedule_timeout if the cluster adds nodes")
	}
	if news != s.news && (event.Type == corev1.EventTypeWarning || event.Reason == "Pulling") {
		s.cluster.host.Streams.Notice("waiting for the sandbox's pod: %s", news)
	}
	s.news = news
	return nil
}

func (s *start) lastEvent(ctx context.Context, about types.UID) (corev1.Event, error) {
	events, err := s.cluster.core.Events(s.cluster.namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(about)})
	if err != nil || len(events.Items) == 0 {
		return corev1.Event{}, s.cluster.explain("read the sandbox's events", err)
	}
	// Their times have only whole seconds, and a name ends in the nanosecond of its first report.
	return slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// whyFailed is nil for a pod that may yet start.
func whyFailed(pod *corev1.Pod) error {
	const again = "see `kubectl get events`, and try again"
	if pod == nil {
		return failed("the sandbox's pod was deleted while it started", again)
	}
	if pod.Spec.HostNetwork || pod.Spec.HostPID { // the guest would take the node's interfaces down
		return failed("the cluster put the sandbox's pod in its node's network or process namespace", "use a namespace where no webhook does that")
	}
	for _, container := range []string{loaderContainer, sandboxContainer} {
		if err := whyContainerFailed(statusOf(pod, container)); err != nil {
			return err
		}
	}
	if hasEnded(pod) {
		return failed("the sandbox's pod ended while it started: "+said(pod.Status.Reason+" "+pod.Status.Message), again)
	}
	return nil
}

func whyContainerFailed(status corev1.ContainerStatus) error {
	var why string
	switch waiting, ended := status.State.Waiting, status.State.Terminated; {
	case waiting != nil && strings.Contains(waiting.Reason, "Image"): // ErrImagePull, InvalidImageName and the like
		return &provider.Error{
			Code: provider.CodeNoTemplate, Message: fmt.Sprintf("the node cannot get the image %q: %s", status.Image, said(cmp.Or(waiting.Message, waiting.Reason))),
			Suggestion: "check its name and the option pull_policy, and set pull_secret for a private image",
		}
	case waiting != nil && strings.HasSuffix(waiting.Reason, "Error"):
		why = waiting.Reason + " " + waiting.Message
	case ended != nil && ended.ExitCode != 0:
		why = fmt.Sprintf("%s, status %d %s", ended.Reason, ended.ExitCode, ended.Message)
	default:
		return nil
	}
	if status.Name == loaderContainer {
		return badLoader(why)
	}
	return failed("the sandbox did not start: "+said(why), "check that its image is for Linux on the node's processor, and that it has enough memory")
}

func failed(message, suggestion string) *provider.Error {
	return &provider.Error{Code: provider.CodeCreate, Message: message, Suggestion: suggestion}
}
