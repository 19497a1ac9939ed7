package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
)

const (
	// NoHostAddress is the option that keeps the host off a bridge network.
	NoHostAddress = "com.docker.network.bridge.inhibit_ipv4"
	// NoResolver, as a container's resolver, is its own loopback.
	NoResolver = "127.0.0.1"
	// standIn takes the sandbox's place among the services, so that Compose waits for
	// them and hands over providers' variables. It has no container, and no service can have its name.
	standIn = "the sandbox"
	// maxRestarts is how often a service may fail before the wait for it ends.
	maxRestarts = 3
)

// Stack is a project's services, without its sandboxes.
type Stack struct {
	Project *types.Project
	// Needs is the sandbox's depends_on.
	Needs types.DependsOnConfig
	// Image and Guest, the host's path of the guest's binary, are for a helper container.
	Image, Guest string
	// Hub is nil where the services are on the engine's networks.
	Hub *Hub
	// Warn is told what is amiss, but no reason to stop.
	Warn func(error)
	// Step is told what happens to a service.
	Step func(service, step string)
	// Check runs before and after the start of each container. If it fails, the container is removed.
	Check func() error
}

// CreateServices creates the services' networks, volumes and containers, replaces the
// containers whose config changed, and runs providers. It returns the providers' variables for the sandbox.
func (e *Engine) CreateServices(ctx context.Context, stack Stack) ([]string, error) {
	if stack.Hub != nil {
		if err := e.startHub(ctx, stack); err != nil {
			return nil, fmt.Errorf("cannot make the services' network: %w", err)
		}
	}
	project := stack.Project
	for name, service := range project.Services {
		service.CustomLabels = composeLabels(project, name, "False")
		if service.Environment == nil { // Compose writes providers' variables here
			service.Environment = types.MappingWithEquals{}
		}
		if service.Provider != nil {
			service.Scale = new(0)
			stack.Step(name, "running its provider")
		}
		project.Services[name] = service
	}
	variables := types.MappingWithEquals{}
	project.Services[standIn] = types.ServiceConfig{
		Name: standIn, Image: "agentbox/none", PullPolicy: types.PullPolicyNever, Scale: new(0),
		DependsOn: stack.waits(), Environment: variables, CustomLabels: types.Labels{},
	}
	options := api.CreateOptions{Inherit: true, IgnoreOrphans: true, QuietPull: true}
	if err := e.composeFor(stack).Create(ctx, project, options); err != nil {
		return nil, fmt.Errorf("cannot create the services: %w", err)
	}
	return variables.ToMapping().Values(), nil
}

// waits has every service, with no failure fatal to Compose: StartServices judges them, and lets one end with status 0.
func (s Stack) waits() types.DependsOnConfig {
	waits := types.DependsOnConfig{}
	for name := range s.Project.Services {
		wait := types.ServiceDependency{Condition: "running_or_healthy"}
		for _, need := range s.needsOf(name) {
			if need.Condition == types.ServiceConditionCompletedSuccessfully {
				wait.Condition = need.Condition
			}
		}
		waits[name] = wait
	}
	return waits
}

// needsOf returns the entries of depends_on that name a service.
func (s Stack) needsOf(name string) (needs []types.ServiceDependency) {
	if need, found := s.Needs[name]; found {
		needs = append(needs, need)
	}
	for _, service := range s.Project.Services {
		if need, found := service.DependsOn[name]; found && service.Name != standIn {
			needs = append(needs, need)
		}
	}
	return needs
}

// StartServices starts what CreateServices made, in order, and waits until each service
// is healthy, runs with no health check, or has finished.
func (e *Engine) StartServices(ctx context.Context, stack Stack, projectID string) error {
	startErr := e.composeFor(stack).Start(ctx, stack.Project.Name, api.StartOptions{Project: stack.Project})
	containers, err := e.ServiceContainers(ctx, projectID)
	if err != nil {
		return err
	}
	var failures []error
	for _, found := range containers {
		if _, wanted := stack.Project.Services[found.Service]; !wanted {
			continue
		}
		needs := stack.needsOf(found.Service)
		switch failure := e.serviceFailure(ctx, found); {
		case failure == nil:
		case len(needs) > 0 && !slices.ContainsFunc(needs, func(need types.ServiceDependency) bool { return need.Required }):
			stack.Warn(fmt.Errorf("the optional %w", failure))
		default:
			failures = append(failures, failure)
		}
	}
	if len(failures) == 0 && startErr != nil {
		return fmt.Errorf("cannot start the services: %w", startErr)
	}
	return errors.Join(failures...)
}
