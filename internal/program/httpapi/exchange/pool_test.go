package exchange

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// remote is a sandbox whose end shows only when it is asked.
type remote struct {
	provider.Sandbox
	answers chan error
	done    chan struct{}
}

func (r remote) Record(context.Context) (provider.Record, error) {
	return provider.Record{}, <-r.answers
}
func (r remote) Done() <-chan struct{} { return r.done }

func (r remote) Close() error {
	close(r.done)
	return nil
}

func TestPoolForgetsASandboxThatEndedUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, box := NewPool(nil), remote{answers: make(chan error), done: make(chan struct{})}
		pool.keep(place{id: "far"}, box)
		for _, answer := range []error{nil, errors.New("no route")} {
			box.answers <- answer
			time.Sleep(time.Second)
			assert.Equal(t, []string{"far"}, pool.IDs())
		}
		box.answers <- provider.NoSandbox("far")
		synctest.Wait()
		assert.Empty(t, pool.IDs())
	})
}
