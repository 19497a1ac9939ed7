package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const statusNotFound = 127

// Create returns when the guest runs. After a failure, the sandbox's supervisor removes what was made.
func (c *cluster) Create(ctx context.Context, id string, request provider.CreateRequest) (local.Setup, error) {
	chosen, err := readSettings(c.host.Options)
	if err != nil {
		return local.Setup{}, err
	}
	image, err := c.imageOf(request.Template, chosen)
	if err != nil {
		return local.Setup{}, err
	}
	base, err := baseimage.Load(ctx, c.host.State)
	if err != nil {
		return local.Setup{}, err
	}
	setup := local.Setup{WorkDir: "/home/user", CPUs: cmp.Or(request.CPUs, chosen.cpus), MemoryMB: cmp.Or(request.MemoryMB, chosen.memoryMB), Unplug: true}
	_, setup.Capabilities = spec.GuestCapabilities()
	podSpec := chosen.newPod(image, setup.CPUs, setup.MemoryMB)

	var pod *corev1.Pod
	var creating errgroup.Group
	creating.Go(func() (err error) {
		pod, err = c.startPod(ctx, id, podSpec, chosen)
		return err
	})
	c.warn(ctx, setup.OpenNetwork(ctx, c.host.State, base, nil))
	setup.Policy.Authorities = cabundle.Host()
	if err := creating.Wait(); err != nil {
		return setup, err
	}
	// The answer depends on the mirrors that the sandbox is given, too.
	surveyed := fmt.Sprint(statusOf(pod, sandboxContainer).ImageID, slices.Sorted(slices.Values(setup.Policy.Registries)))
	setup.Survey = func(ctx context.Context, box provider.Sandbox) []string {
		hosts, err := registry.InImage(c.host.State, surveyed, base.Settings.Registries, func(script string) ([]byte, error) { return ask(ctx, box, script) })
		c.warn(ctx, err)
		return hosts
	}
	return setup, nil
}

func (c *cluster) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.host.Streams.Notice("%v", err)
	}
}

// ask runs a script through the guest. Through the API's exec, it would have the guest's capabilities.
func ask(ctx context.Context, box provider.Sandbox, script string) ([]byte, error) {
	result, err := operate.Run(ctx, box, wire.Exec{Argv: []string{"sh", "-c", script}, Timeout: operate.DefaultExecTimeout}, nil)
	if remote := (&wire.RemoteError{}); errors.As(err, &remote) && remote.Status == statusNotFound {
		return nil, nil // with no shell, it has no package manager either
	}
	return result.Stdout, err
}

func (c *cluster) imageOf(name string, chosen settings) (string, error) {
	if name == provider.DefaultTemplate {
		return chosen.image, nil
	}
	_, isBuilt, err := template.Store{State: c.host.State}.Find(name)
	if isBuilt {
		return "", &provider.Error{
			Code: provider.CodeNoTemplate, Message: "the image of template " + name + " is in your Docker engine, where the cluster cannot get it",
			Suggestion: "send it to a registry with `agentbox template push`, and name that image",
		}
	}
	return name, err
}

func (c *cluster) startPod(ctx context.Context, id string, podSpec corev1.PodSpec, chosen settings) (*corev1.Pod, error) {
	// A cancelled call might still create the Job, after its removal.
	job, err := c.jobs.Create(context.WithoutCancel(ctx), newJob(id, podSpec, chosen.startTimeout), metav1.CreateOptions{})
	if err != nil {
		return nil, c.explain("create the sandbox's Job", err)
	}
	if _, err := c.policies.Create(ctx, denyAll(id, job), metav1.CreateOptions{}); err != nil {
		return nil, c.explain("create the sandbox's NetworkPolicy", err)
	}
	if err := c.patchJob(ctx, id, "parallelism", 1); err != nil {
		return nil, c.explain("start the sandbox's Job", err)
	}

	starting, cancel := context.WithTimeout(ctx, chosen.startTimeout)
	defer cancel()
	start := &start{cluster: c, id: id, job: job.UID, scheduleTimeout: chosen.scheduleTimeout}
	pod, err := start.await(starting, loaderContainer)
	if err == nil {
		err = c.loadGuest(starting, pod.Name)
	}
	if err == nil {
		pod, err = start.await(starting, sandboxContainer)
	}
	if err != nil && ctx.Err() == nil && starting.Err() != nil {
		err = &provider.Error{
			Code:       provider.CodeTimeout,
			Message:    fmt.Sprintf("the sandbox's pod did not start in %g seconds: %s", chosen.startTimeout.Seconds(), cmp.Or(start.news, "the cluster gives no reason")),
			Suggestion: "for a large image or a slow connection, raise the option start_timeout",
		}
	}
	return pod, err
}
