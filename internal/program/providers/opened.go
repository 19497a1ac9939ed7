package providers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Opened is a provider that gets no call for a feature which it lacks, and whose errors show none of its secrets.
type Opened struct {
	ID      string
	backend provider.Provider
	secrets provider.Secrets
	state   state.Dir
}

// Open starts the provider that a choice names.
func Open(ctx context.Context, host provider.Host, choice Choice) (*Opened, error) {
	definition, err := Find(ctx, host.State, choice.ID)
	if err != nil {
		return nil, err
	}
	if host.Options, err = Resolve(host.State, definition, choice); err != nil {
		return nil, err
	}
	return OpenWith(ctx, definition, host)
}

// OpenWith is Open with options that have been looked up.
func OpenWith(ctx context.Context, definition provider.Definition, host provider.Host) (*Opened, error) {
	secrets := provider.SecretsOf(definition.Fields, host.Options)
	backend, err := definition.Open(ctx, host)
	if err != nil {
		return nil, secrets.BlankError(err)
	}
	return &Opened{ID: definition.ID, backend: backend, secrets: secrets, state: host.State}, nil
}

// Features implements provider.Provider.
func (o *Opened) Features() []provider.Feature { return o.backend.Features() }

// Require fails unless the provider has one of the features.
func (o *Opened) Require(anyOf ...provider.Feature) error {
	if slices.ContainsFunc(o.Features(), func(feature provider.Feature) bool { return slices.Contains(anyOf, feature) }) {
		return nil
	}
	refusal := provider.Unsupported(anyOf[0])
	refusal.Message = fmt.Sprintf("%s is unsupported by the provider %s", anyOf[0], o.ID)
	refusal.Suggestion = fmt.Sprintf("`agentbox provider info %s` lists its features", o.ID)
	return refusal
}

// ask makes a call that needs one of the features.
func ask[Reply any](o *Opened, call func() (Reply, error), anyOf ...provider.Feature) (reply Reply, err error) {
	if err = o.Require(anyOf...); err == nil {
		reply, err = call()
	}
	return reply, o.secrets.BlankError(err)
}

// tell is ask for a call with no reply.
func (o *Opened) tell(call func() error, anyOf ...provider.Feature) error {
	_, err := ask(o, func() (struct{}, error) { return struct{}{}, call() }, anyOf...)
	return err
}

// Create implements provider.Provider.
func (o *Opened) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	request, err := request.Checked()
	if err != nil {
		return nil, err
	}
	return o.limit(ask(o, func() (provider.Sandbox, error) { return o.backend.Create(ctx, request) }, provider.FeatureLifecycle))
}

// Connect implements provider.Provider.
func (o *Opened) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	if id == "" || id == "." || id == ".." { // in a URL, these name something else
		return nil, provider.NoSandbox(id)
	}
	box, err := ask(o, func() (provider.Sandbox, error) { return o.backend.Connect(ctx, id) }, provider.FeatureLifecycle)
	if provider.Is(err, provider.CodeNoSandbox) {
		if maker, found := supervised.MakerOf(o.state, id); found && maker.Provider != o.ID {
			err = provider.NoSandbox(id).Instead(fmt.Sprintf("provider %s has one: name it %[1]s:%s", maker.Provider, id))
		} else if prefix, _, found := strings.Cut(id, ":"); found {
			err = provider.NoSandbox(id).Instead(fmt.Sprintf("if %q is meant as a provider, see `agentbox provider list`", prefix))
		}
	}
	return o.limit(box, err)
}

func (o *Opened) limit(box provider.Sandbox, err error) (provider.Sandbox, error) {
	if err != nil {
		return nil, err
	}
	return limited{o, box}, nil
}

// List implements provider.Provider, with the newest first.
func (o *Opened) List(ctx context.Context) ([]provider.Record, error) {
	records, err := ask(o, func() ([]provider.Record, error) { return o.backend.List(ctx) }, provider.FeatureLifecycle)
	for i := range records {
		records[i].Provider = o.ID
	}
	return newestFirst(records), err
}

func newestFirst(records []provider.Record) []provider.Record {
	slices.SortFunc(records, func(a, b provider.Record) int { return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(a.ID, b.ID)) })
	return records
}

// Close implements provider.Provider.
func (o *Opened) Close() error { return o.secrets.BlankError(o.backend.Close()) }
