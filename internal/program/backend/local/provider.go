package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// SuperviseCommand is the hidden command that calls Supervise. Its arguments are the provider's id, the sandbox's, and a Task.
const SuperviseCommand = "supervise-sandbox"

// Provider implements provider.Provider.
type Provider struct {
	// Name is the provider's id.
	Name    string
	State   state.Dir
	Streams ui.Streams
	Reach   Connector
	// Pin, unless nil, returns the options that lead a new sandbox's supervisors to this back end, from any shell.
	Pin func() (provider.Options, error)
	// KeepsTime says that the back end is a Timekeeper, so an overdue sandbox can be forgotten without reaching it.
	KeepsTime bool
	// Lacks are the features that the back end cannot have.
	Lacks []provider.Feature

	mutex   sync.Mutex
	backend Backend
}

// Features implements provider.Provider.
func (p *Provider) Features() []provider.Feature {
	all := []provider.Feature{
		provider.FeatureLifecycle, provider.FeatureTimeout, provider.FeaturePause, provider.FeatureExec, provider.FeatureStream,
		provider.FeatureProcesses, provider.FeatureTerminal, provider.FeatureFiles, provider.FeatureWatch, provider.FeatureTransfer,
		provider.FeaturePortURL, provider.FeatureCode, provider.FeatureTemplates, provider.FeatureTemplateBuild,
	}
	return slices.DeleteFunc(all, func(feature provider.Feature) bool { return slices.Contains(p.Lacks, feature) })
}

// reach connects on first need, since only Create calls the back end from this process.
func (p *Provider) reach(ctx context.Context) (Backend, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.backend == nil {
		// The back end outlives this call, which may cancel only the wait for it.
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		stop := context.AfterFunc(ctx, cancel)
		backend, err := p.Reach(lasting)
		if !stop() && err == nil {
			err = errors.Join(ctx.Err(), backend.Close())
		}
		if err != nil {
			return nil, provider.WithCode(provider.CodeConnection, err)
		}
		p.backend = backend
	}
	return p.backend, nil
}

// Close implements provider.Provider.
func (p *Provider) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.backend == nil {
		return nil
	}
	return p.backend.Close()
}

// Connect implements provider.Provider.
func (p *Provider) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	box, _, err := p.connect(ctx, id)
	if err != nil {
		return nil, err
	}
	return box, nil
}

// connect tries again after a lost connection, as a supervisor may end just while it is asked.
func (p *Provider) connect(ctx context.Context, id string) (box *supervised.Sandbox, record provider.Record, err error) {
	if maker, found := supervised.MakerOf(p.State, id); found && maker.Provider != p.Name {
		return nil, record, provider.NoSandbox(id)
	}
	bounded, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for range 3 {
		if box, err = supervised.Dial(p.State, id); box == nil && err == nil {
			box, err = p.revive(id)
		}
		if err != nil {
			return nil, record, err
		}
		if record, err = box.Record(bounded); err == nil {
			return box, record, nil
		}
		_ = box.Close()
		if !provider.Is(err, provider.CodeConnection) {
			break
		}
	}
	if ctx.Err() == nil && bounded.Err() != nil {
		err = fmt.Errorf("the supervisor of sandbox %s does not answer; resume or kill its `agentbox %s` process", id, SuperviseCommand)
	}
	return nil, record, err
}

// revive starts a supervisor in a dead one's place.
func (p *Provider) revive(id string) (*supervised.Sandbox, error) {
	if _, err := os.Stat(supervised.Folder(p.State, id)); !supervised.IsID(id) || err != nil {
		return nil, provider.NoSandbox(id)
	}
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if box, err := supervised.Dial(p.State, id); box != nil || err != nil {
		return box, err
	}
	_ = os.Remove(string(supervised.Socket(p.State, id)))
	box, err := p.startSupervisor(id, Revive)
	if errors.Is(err, fs.ErrNotExist) { // it was ending
		return nil, provider.NoSandbox(id)
	}
	return box, err
}

// lock is held from finding no supervisor until a new one's socket exists.
func (p *Provider) lock() (io.Closer, error) {
	lock, err := statefile.Lock(filepath.Join(p.State.Sandboxes(), "start.lock"))
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w; check that you own it", p.State.Sandboxes(), err)
	}
	return lock, nil
}

func (p *Provider) startSupervisor(id string, task Task) (*supervised.Sandbox, error) {
	conn, err := daemon.Command{
		State: p.State, Args: []string{SuperviseCommand, p.Name, id, string(task)},
		Socket: supervised.Socket(p.State, id), Log: filepath.Join(p.State.Sandboxes(), "supervisor.log"),
	}.Start()
	if err != nil {
		return nil, err
	}
	return supervised.Over(conn, p.State, id), nil
}

// List implements provider.Provider. A sandbox that cannot be reached has the status Failed.
func (p *Provider) List(ctx context.Context) ([]provider.Record, error) {
	ids := supervised.IDs(p.State)
	records := make([]provider.Record, len(ids))
	var asking sync.WaitGroup
	for i, id := range ids {
		asking.Go(func() { records[i] = p.describe(ctx, id) })
	}
	asking.Wait()
	records = slices.DeleteFunc(records, func(record provider.Record) bool { return record.ID == "" })
	return records, ctx.Err()
}

// describe returns an empty record for a sandbox that has ended, or is not made yet.
func (p *Provider) describe(ctx context.Context, id string) provider.Record {
	box, record, err := p.connect(ctx, id)
	if err == nil {
		_ = box.Close()
	} else if !provider.Is(err, provider.CodeNoSandbox) {
		last, _ := load(p.State, id)
		record, record.Status = last.Record, provider.Failed
	}
	return record
}
