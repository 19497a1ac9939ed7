package providers

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// maxOpen bounds the plugin processes that clients of the engine can start by varying their options.
const maxOpen = 64

// Switchboard opens providers on first need, and keeps them until Close. It is safe for concurrent use.
type Switchboard struct {
	host provider.Host
	// chosen is what the command line asks for, and userDefault what applies if it names no provider.
	chosen      Choice
	userDefault func() (string, error)

	opening singleflight.Group
	mutex   sync.Mutex
	// opened has a provider for each set of options.
	opened map[string]*Opened
}

// NewSwitchboard gives host to each provider, with its own options.
func NewSwitchboard(host provider.Host, chosen Choice) *Switchboard {
	userDefault := sync.OnceValues(func() (string, error) { return Default(host.State) })
	return &Switchboard{host: host, chosen: chosen, userDefault: userDefault, opened: map[string]*Opened{}}
}

// All lists the providers that it can open.
func (s *Switchboard) All(ctx context.Context) ([]Entry, error) { return All(ctx, s.host.State) }

// Open returns the provider of a choice. What that leaves empty is as the command line has it.
func (s *Switchboard) Open(ctx context.Context, choice Choice) (*Opened, error) {
	usual, err := s.Usual()
	if err != nil {
		return nil, err
	}
	if choice.ID = cmp.Or(choice.ID, usual); choice.ID == usual && len(choice.Options) == 0 {
		choice = Choice{ID: usual, Options: s.chosen.Options}
	}
	key := fmt.Sprintf("%q %q", choice.ID, choice.Options)
	opened, err, _ := s.opening.Do(key, func() (any, error) {
		s.mutex.Lock()
		opened, count := s.opened[key], len(s.opened)
		s.mutex.Unlock()
		if opened != nil {
			return opened, nil
		} else if count >= maxOpen {
			return opened, &provider.Error{
				Code: provider.CodeQuota, Message: fmt.Sprintf("%d sets of provider options are in use, which is the limit", maxOpen), Suggestion: "restart the engine",
			}
		}
		opened, err := Open(ctx, s.host, choice)
		if err == nil { // a failure is not kept, as the user may mend its cause
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.opened[key] = opened
		}
		return opened, err
	})
	return opened.(*Opened), err
}

// Usual is the id of the provider that applies where a call names none.
func (s *Switchboard) Usual() (string, error) {
	if s.chosen.ID != "" {
		return s.chosen.ID, nil
	}
	return s.userDefault()
}

// Route is Open for a sandbox's id, which may start with a provider's and a colon. It returns the bare id.
func (s *Switchboard) Route(ctx context.Context, choice Choice, id string) (*Opened, string, error) {
	if prefix, bare, found := strings.Cut(id, ":"); found {
		if _, err := Find(ctx, s.host.State, prefix); !provider.Is(err, provider.CodeNoProvider) {
			if choice.ID != "" && choice.ID != prefix && len(choice.Options) > 0 {
				return nil, "", &provider.Error{
					Code: provider.CodeMismatch, Message: fmt.Sprintf("sandbox %s belongs to %s, and the options are for %s", bare, prefix, choice.ID), Suggestion: "leave the options out",
				}
			}
			choice.ID, id = prefix, bare
		}
	}
	opened, err := s.Open(ctx, choice)
	return opened, id, err
}

// Shown is the id that leads back to a sandbox in a later command. It is bare only for a user who has nothing but Docker in play.
func (s *Switchboard) Shown(providerID, id string) string {
	if userDefault, _ := s.userDefault(); providerID == Docker && userDefault == Docker {
		return id
	}
	return providerID + ":" + id
}

// Create makes a sandbox on the usual provider.
func (s *Switchboard) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	opened, err := s.Open(ctx, Choice{})
	if err != nil {
		return nil, err
	}
	return opened.Create(ctx, request)
}

// Connect finds a sandbox on the provider that its id names, or else on the usual one.
func (s *Switchboard) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	opened, bare, err := s.Route(ctx, Choice{}, id)
	if err != nil {
		return nil, err
	}
	return opened.Connect(ctx, bare)
}

// Close releases every provider. Their sandboxes go on.
func (s *Switchboard) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var closing errgroup.Group
	for _, opened := range s.opened {
		closing.Go(opened.Close)
	}
	clear(s.opened)
	return closing.Wait()
}
