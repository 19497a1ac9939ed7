package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	logLines   = "20"
	maxLogSize = 16 << 10
)

// ServiceContainer is a container of a service.
type ServiceContainer struct {
	ID, Service string
	Running     bool
}

// ServiceContainers lists the containers of a project's services.
func (e *Engine) ServiceContainers(ctx context.Context, projectID string) ([]ServiceContainer, error) {
	list, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: withRole(projectID, RoleService)})
	if err != nil {
		return nil, fmt.Errorf("cannot list the project's services: %w", err)
	}
	containers := make([]ServiceContainer, len(list))
	for i, found := range list {
		containers[i] = ServiceContainer{found.ID, found.Labels[api.ServiceLabel], found.State == container.StateRunning || found.State == container.StatePaused}
	}
	return containers, nil
}

// RemoveServices stops the services in order, with their hooks and providers. Whatever
// stopErr is, it then removes every container and network of theirs. Named volumes stay.
func (e *Engine) RemoveServices(ctx context.Context, project *types.Project, projectID string) (stopErr, err error) {
	// The project names no volume, so only anonymous ones go.
	stopErr = e.compose(e.api).Down(ctx, project.Name, api.DownOptions{Project: project, Volumes: true})
	for _, role := range []string{RoleRelay, RoleService, RolePlug, RoleHub} {
		containers, listErr := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: withRole(projectID, role)})
		err = errors.Join(err, listErr)
		for _, found := range containers {
			err = errors.Join(err, e.Remove(ctx, found.ID))
		}
	}
	networks, listErr := e.api.NetworkList(ctx, network.ListOptions{Filters: withRole(projectID, RoleService)})
	for _, found := range networks {
		if removeErr := e.api.NetworkRemove(ctx, found.ID); !errdefs.IsNotFound(removeErr) {
			err = errors.Join(err, removeErr)
		}
	}
	return stopErr, errors.Join(err, listErr)
}

// serviceFailure says why a container is of no use, with the end of its log, or returns nil.
func (e *Engine) serviceFailure(ctx context.Context, found ServiceContainer) error {
	inspected, err := e.api.ContainerInspect(ctx, found.ID)
	if err != nil {
		return err
	}
	var problem string
	switch state := inspected.State; {
	case state.Error != "":
		return fmt.Errorf("service %s cannot start: %s", found.Service, ui.OneLine(state.Error))
	case state.ExitCode != 0 && (state.Restarting || !state.Running):
		problem = fmt.Sprintf("ended with status %d", state.ExitCode)
	case state.Running && state.Health != nil && state.Health.Status == container.Unhealthy:
		problem = "fails its health check"
		if checks := state.Health.Log; len(checks) > 0 {
			problem += fmt.Sprintf(" (%.300q)", strings.TrimSpace(checks[len(checks)-1].Output))
		}
	default:
		return nil
	}
	log := e.lastLines(ctx, found.ID, inspected.Config.Tty)
	if log == "" {
		return fmt.Errorf("service %s %s, and logged nothing; check it in .agentbox/local.yml", found.Service, problem)
	}
	hint := "check it in .agentbox/local.yml"
	if strings.Contains(strings.ToLower(log), "read-only file system") {
		hint = "a service cannot write to the project; give it a named volume for its data"
	}
	return fmt.Errorf("service %s %s:\n  %s\n%s", found.Service, problem, strings.ReplaceAll(log, "\n", "\n  "), hint)
}

// lastLines is empty where the log driver keeps none.
func (e *Engine) lastLines(ctx context.Context, id string, hasTerminal bool) string {
	body, err := e.api.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: logLines})
	if err != nil {
		return ""
	}
	defer body.Close()
	var log bytes.Buffer
	if bounded := io.LimitReader(body, maxLogSize); hasTerminal {
		_, _ = log.ReadFrom(bounded)
	} else {
		_, _ = stdcopy.StdCopy(&log, &log, bounded)
	}
	return ui.Printable(strings.TrimSpace(strings.ReplaceAll(log.String(), "\r\n", "\n")))
}
