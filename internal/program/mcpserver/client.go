package mcpserver

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// tidyTimeout bounds what is done for a caller that may have left.
const tidyTimeout = 10 * time.Second

// client holds the sandboxes that one MCP session created.
type client struct {
	provider Sandboxes
	defaults provider.CreateRequest

	// mutex is held while a sandbox is created, so calls that come together share one default.
	mutex     sync.Mutex
	defaultID string
	leases    map[string]*lease
}

// lease says how long a sandbox lives after its last use.
type lease struct {
	idle time.Duration
	// calls counts those in progress, and busyUntil is the latest of their deadlines.
	calls     int
	busyUntil time.Time
}

// create makes a sandbox the default. The caller holds the mutex.
func (c *client) create(ctx context.Context, request provider.CreateRequest) error {
	request.Template, request.Timeout = cmp.Or(request.Template, c.defaults.Template), cmp.Or(request.Timeout, c.defaults.Timeout)
	box, err := c.provider.Create(ctx, request)
	if err != nil {
		return err
	}
	defer box.Close()
	c.defaultID, c.leases[box.ID()] = box.ID(), &lease{idle: request.Timeout}
	return nil
}

// use calls work on a sandbox, which does not time out for as long as work may take. An empty id means the default.
func (c *client) use(ctx context.Context, id string, mayTake time.Duration, work func(provider.Sandbox) (any, error)) (any, error) {
	box, err := c.connect(ctx, id)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	c.renew(ctx, box, 1, mayTake)
	defer c.renew(ctx, box, -1, 0)
	return work(box)
}

func (c *client) connect(ctx context.Context, id string) (provider.Sandbox, error) {
	if id != "" {
		return c.provider.Connect(ctx, id)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.defaultID == "" {
		if err := c.create(ctx, provider.CreateRequest{}); err != nil {
			return nil, err
		}
	}
	box, err := c.provider.Connect(ctx, c.defaultID)
	if provider.Is(err, provider.CodeNoSandbox) {
		// An empty one in its place, unannounced, would give wrong answers.
		c.forget(c.defaultID)
		err = &provider.Error{Code: provider.CodeNoSandbox, Message: "the default sandbox has ended, and its files and variables are gone", Suggestion: "call again to get a new one"}
	}
	return box, err
}

func (c *client) renew(ctx context.Context, box provider.Sandbox, change int, mayTake time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	lease := c.leases[box.ID()]
	if lease == nil { // another's sandbox keeps its own timeout
		return
	}
	if lease.calls += change; lease.calls == 0 || time.Until(lease.busyUntil) < mayTake {
		lease.busyUntil = time.Now().Add(mayTake)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	// If the sandbox has ended, the call itself says so.
	_ = box.SetTimeout(ctx, min(time.Until(lease.busyUntil)+lease.idle, provider.MaxTimeout))
}

func (c *client) forget(id string) {
	delete(c.leases, id)
	if c.defaultID == id {
		c.defaultID = ""
	}
}

func (c *client) kill(ctx context.Context, id string) error {
	box, err := c.provider.Connect(ctx, id)
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Kill(ctx)
}

func (c *client) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	var all sync.WaitGroup
	for id := range c.leases {
		all.Go(func() { _ = c.kill(ctx, id) }) // one that is left ends at its timeout
	}
	all.Wait()
	clear(c.leases)
}
