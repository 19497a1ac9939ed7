// Package kubernetes keeps programs' sandboxes in pods of the user's cluster.
//
// A sandbox is a Job with one pod. Unlike a pod's, a Job's deadline can be raised, the control plane
// enforces it, and a finished Job is deleted along with what it owns: the pod and its NetworkPolicy.
package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Name is the provider's id.
const Name = "kubernetes"

// Definition describes the provider.
func Definition() provider.Definition {
	return provider.Definition{
		ID: Name, Name: "Kubernetes", Description: "A pod for each sandbox, in a cluster of your kubeconfig",
		Local: true, Features: newProvider(provider.Host{}).Features(),
		Fields: []provider.Field{
			{Key: "kubeconfig", Personal: true, Type: provider.TypePath, Description: "The kubeconfig file, in place of $KUBECONFIG or ~/.kube/config"},
			{Key: "context", Personal: true, Type: provider.TypeString, Description: "Its context, in place of the current one"},
			{Key: "namespace", Personal: true, Type: provider.TypeString, Description: "The pods' namespace, in place of the context's"},
			{Key: "runtime_class", Personal: true, Type: provider.TypeString, Description: "The pods' RuntimeClass"},
			{Key: "image", Personal: true, Type: provider.TypeString, Default: "debian:13-slim", Description: "The image of the template base, which also loads the guest into every pod"},
			{Key: "pull_policy", Type: provider.TypeEnum, Choices: []string{"IfNotPresent", "Always", "Never"}, Default: "IfNotPresent", Description: "When a node pulls an image"},
			{Key: "pull_secret", Personal: true, Type: provider.TypeString, Description: "The name of a Secret for pulling private images"},
			{Key: "cpus", Type: provider.TypeFloat, Default: "2", Description: "The CPU limit of a sandbox that names none"},
			{Key: "memory_mb", Type: provider.TypeInt, Default: "2048", Description: "The memory limit of a sandbox that names none"},
			{Key: "schedule_timeout", Type: provider.TypeInt, Default: "60", Description: "The seconds that a pod may wait for a node"},
			{Key: "start_timeout", Type: provider.TypeInt, Default: "300", Description: "The seconds that a pod may take to start, pulls included"},
		},
		Open: func(_ context.Context, host provider.Host) (provider.Provider, error) {
			if _, err := readSettings(host.Options); err != nil {
				return nil, err
			}
			return newProvider(host), nil
		},
	}
}

// newProvider reads no kubeconfig yet.
func newProvider(host provider.Host) *local.Provider {
	return &local.Provider{
		Name: Name, State: host.State, Streams: host.Streams, KeepsTime: true,
		// The API can neither freeze a pod nor build an image.
		Lacks: []provider.Feature{provider.FeaturePause, provider.FeatureTemplates, provider.FeatureTemplateBuild},
		Pin:   func() (provider.Options, error) { return pin(host.Options) },
		Reach: func(context.Context) (local.Backend, error) {
			reached, err := reach(host)
			if err != nil {
				return nil, err
			}
			return reached, nil
		},
	}
}

// settings are the options that shape a new pod.
type settings struct {
	image, runtimeClass, pullSecret string
	pullPolicy                      corev1.PullPolicy
	cpus                            float64
	memoryMB                        int64
	scheduleTimeout, startTimeout   time.Duration
}

// maxNumber keeps every number far from overflowing in its unit.
const maxNumber = 1 << 24

func readSettings(options provider.Options) (_ settings, failure error) {
	number := func(key string) float64 {
		value, _ := strconv.ParseFloat(options[key], 64)
		if value <= 0 || value > maxNumber {
			failure = cmp.Or(failure, error(provider.Invalid(
				fmt.Sprintf("the option %s of provider %s is out of range", key, Name), fmt.Sprintf("give more than 0 and at most %d", maxNumber))))
		}
		return value
	}
	read := settings{
		image: options["image"], runtimeClass: options["runtime_class"], pullSecret: options["pull_secret"],
		pullPolicy: corev1.PullPolicy(options["pull_policy"]), cpus: number("cpus"), memoryMB: int64(number("memory_mb")),
		scheduleTimeout: time.Duration(number("schedule_timeout")) * time.Second, startTimeout: time.Duration(number("start_timeout")) * time.Second,
	}
	return read, failure
}
