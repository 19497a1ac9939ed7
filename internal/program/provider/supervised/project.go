package supervised

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// The metadata in the record of a project's sandbox.
const (
	ProjectKey = "project"
	NameKey    = "name"
)

// Project is a project's running sandbox, with a session that lasts until Close.
// So its commands get a session's variables, and the guards look at what they wrote.
type Project struct {
	guest
	box     *sandbox.Sandbox
	env     []string
	streams ui.Streams
}

// JoinProject finds a project's sandbox by the start of its name or id. streams get the session's notices.
func JoinProject(ctx context.Context, st state.Dir, prefix string, streams ui.Streams) (provider.Sandbox, error) {
	all, listErr := sandbox.ListEverywhere(ctx, st)
	box, err := all.Pick(prefix)
	slices.DeleteFunc(all, func(other *sandbox.Sandbox) bool { return other == box }).Close()
	if errors.Is(err, sandbox.ErrNoMatch) {
		return nil, cmp.Or[error](listErr, provider.NoSandbox(prefix))
	} else if err != nil {
		return nil, provider.WithCode(provider.CodeConfig, err)
	}
	id := RecordOf(box.Info).ID
	welcome, err := box.Attach(ctx, wire.Attach{HostEnv: os.Environ()})
	if err == nil && welcome.Ending {
		err = provider.NoSandbox(id)
	}
	if err != nil {
		box.Close()
		return nil, err
	}
	p := &Project{guest: guest{id: id, calls: box.WithDoors(sandbox.ProjectDoors(st, box.ProjectID))}, box: box, env: welcome.Env, streams: streams}
	p.tell(welcome.Notices...)
	return p, nil
}

// RecordOf describes a project's sandbox in the seam's terms.
func RecordOf(info wire.Info) provider.Record {
	record := provider.Record{
		ID: fmt.Sprintf("%.12s", info.ID), Template: info.Image, Status: provider.Running, Started: info.Created,
		Metadata: map[string]string{ProjectKey: info.Project, NameKey: info.Name},
	}
	if !info.Ready {
		record.ID, record.Status = info.Name, provider.Creating
	}
	return record
}

// ProjectsHave reports whether a feature of programs' sandboxes is one of a project's too.
func ProjectsHave(feature provider.Feature) bool {
	return !slices.Contains([]provider.Feature{provider.FeatureTimeout, provider.FeaturePause, provider.FeatureTemplates, provider.FeatureTemplateBuild}, feature)
}

// Start implements provider.Processes.
func (p *Project) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	request.Env = slices.Concat(p.env, request.Env)
	return p.guest.Start(ctx, request)
}

// Record implements provider.Lifecycle.
func (p *Project) Record(context.Context) (provider.Record, error) { return RecordOf(p.box.Info), nil }

// SetTimeout is not supported.
func (*Project) SetTimeout(context.Context, time.Duration) error {
	return notForProjects("have a timeout")
}

// Pause is not supported: the guards pause and resume the container themselves.
func (*Project) Pause(context.Context) error { return notForProjects("be paused") }

// Resume has nothing to do.
func (*Project) Resume(context.Context) error { return nil }

func notForProjects(what string) error {
	return &provider.Error{
		Code: provider.CodeUnsupported, Message: "a project's sandbox cannot " + what,
		Suggestion: "it ends with its last session, or with `agentbox stop`", Cause: errors.ErrUnsupported,
	}
}

// Kill implements provider.Lifecycle.
func (p *Project) Kill(ctx context.Context) error { return p.box.Stop(ctx) }

// PortURL implements provider.Sandbox.
func (p *Project) PortURL(ctx context.Context, port uint16) (string, error) {
	forwarded := p.box.Ports
	leadsThere := func(forward wire.Port) bool { return forward.Service == "" && forward.Port == port }
	if !slices.ContainsFunc(forwarded, leadsThere) {
		var err error
		if forwarded, err = p.box.AddPorts(ctx, []string{fmt.Sprint("127.0.0.1:0:", port)}); err != nil {
			return "", p.explain(err)
		}
	}
	return "http://" + forwarded[slices.IndexFunc(forwarded, leadsThere)].Host(), nil
}

// Close ends the session. What the guards would ask about waits for `agentbox accept`.
func (p *Project) Close() error {
	defer p.box.Close()
	farewell, err := p.box.Detach(context.Background(), wire.Detach{})
	p.tell(farewell.Notices...)
	for _, question := range farewell.Questions {
		p.tell(question.Unasked)
	}
	return p.explain(err)
}

func (p *Project) tell(notices ...string) {
	for _, notice := range notices {
		p.streams.Notice("%s", notice)
	}
}
