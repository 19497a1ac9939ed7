package exchange

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

const checkInterval = 5 * time.Minute

// Pool keeps one connection to each sandbox in use, for as long as it lasts. Callers do not close what it returns.
type Pool struct {
	board  *providers.Switchboard
	choice providers.Choice
	*connections
}

type connections struct {
	mutex sync.Mutex
	boxes map[place]provider.Sandbox
}

// place tells apart the sandboxes of two providers, or of two accounts, that have the same id.
type place struct {
	provider *providers.Opened
	id       string
}

// NewPool serves the switchboard's usual provider.
func NewPool(board *providers.Switchboard) *Pool {
	return &Pool{board: board, connections: &connections{boxes: map[place]provider.Sandbox{}}}
}

// For is the same pool, for a request that chooses its provider.
func (p *Pool) For(choice providers.Choice) *Pool { return &Pool{p.board, choice, p.connections} }

// Providers lists those that a request can choose.
func (p *Pool) Providers(ctx context.Context) ([]providers.Entry, error) { return p.board.All(ctx) }

// Shown is the id that leads back to a sandbox in a request that chooses no provider.
func (p *Pool) Shown(record provider.Record) string {
	if usual, _ := p.board.Usual(); record.Provider == usual {
		return record.ID
	}
	return record.Provider + ":" + record.ID
}

// Create makes a sandbox. An image's build can outlast a client's patience, and goes on so that its next try succeeds.
func (p *Pool) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	lasting := context.WithoutCancel(ctx)
	opened, err := p.board.Open(lasting, p.choice)
	if err != nil {
		return nil, err
	}
	box, err := opened.Create(lasting, request)
	if err != nil {
		return nil, err
	}
	if box = p.keep(place{opened, box.ID()}, box); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), box.Kill(lasting))
	}
	return box, nil
}

// Connect finds a sandbox, whose id may name its provider.
func (p *Pool) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	opened, id, err := p.board.Route(context.WithoutCancel(ctx), p.choice, id)
	if err != nil {
		return nil, err
	}
	p.mutex.Lock()
	box := p.boxes[place{opened, id}]
	p.mutex.Unlock()
	if isLive(box) {
		return box, nil
	}
	if box, err = opened.Connect(ctx, id); err != nil {
		return nil, err
	}
	return p.keep(place{opened, id}, box), nil
}

// List returns the newest first.
func (p *Pool) List(ctx context.Context) ([]provider.Record, error) {
	opened, err := p.board.Open(context.WithoutCancel(ctx), p.choice)
	if err != nil {
		return nil, err
	}
	return opened.List(ctx)
}

// IDs names the sandboxes that it is connected to.
func (c *connections) IDs() (ids []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for at := range c.boxes {
		ids = append(ids, at.id)
	}
	return ids
}

func (c *connections) keep(at place, box provider.Sandbox) provider.Sandbox {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if earlier := c.boxes[at]; isLive(earlier) {
		_ = box.Close()
		return earlier
	}
	c.boxes[at] = box
	go c.forgetAtEnd(at, box)
	return box
}

func (c *connections) forgetAtEnd(at place, box provider.Sandbox) {
	awaitEnd(box)
	_ = box.Close()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !isLive(c.boxes[at]) {
		delete(c.boxes, at)
	}
}

// awaitEnd also asks now and then, since a remote service does not tell of a sandbox's timeout.
func awaitEnd(box provider.Sandbox) {
	for {
		select {
		case <-box.Done():
			return
		case <-time.After(checkInterval):
		}
		ctx, cancel := context.WithTimeout(context.Background(), checkInterval)
		record, err := box.Record(ctx)
		cancel()
		if record.Status == provider.Stopped || provider.Is(err, provider.CodeNoSandbox) {
			return
		}
	}
}

func isLive(box provider.Sandbox) bool {
	if box == nil {
		return false
	}
	select {
	case <-box.Done():
		return false
	default:
		return true
	}
}
