package exchange

import (
	"context"
	"errors"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Pool keeps one connection to each sandbox in use, for as long as it lasts. Callers do not close what it returns.
type Pool struct {
	provider.Provider

	mutex sync.Mutex
	boxes map[string]provider.Sandbox
}

// NewPool caches the connections of a provider.
func NewPool(p provider.Provider) *Pool {
	return &Pool{Provider: p, boxes: map[string]provider.Sandbox{}}
}

// Create implements provider.Provider. An image's build can outlast a client's patience, and goes on so that its next try succeeds.
func (p *Pool) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	lasting := context.WithoutCancel(ctx)
	box, err := p.keep(p.Provider.Create(lasting, request))
	if err == nil && ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), box.Kill(lasting))
	}
	return box, err
}

// Connect implements provider.Provider.
func (p *Pool) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	p.mutex.Lock()
	box := p.boxes[id]
	p.mutex.Unlock()
	if isLive(box) {
		return box, nil
	}
	return p.keep(p.Provider.Connect(ctx, id))
}

// Len counts the connections.
func (p *Pool) Len() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.boxes)
}

func (p *Pool) keep(box provider.Sandbox, err error) (provider.Sandbox, error) {
	if err != nil {
		return nil, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if earlier := p.boxes[box.ID()]; isLive(earlier) {
		_ = box.Close()
		return earlier, nil
	}
	p.boxes[box.ID()] = box
	go p.forgetAtEnd(box)
	return box, nil
}

func (p *Pool) forgetAtEnd(box provider.Sandbox) {
	<-box.Done()
	_ = box.Close()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.boxes[box.ID()] == box {
		delete(p.boxes, box.ID())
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
