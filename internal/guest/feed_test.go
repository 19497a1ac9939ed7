//go:build linux

package guest

import (
	"bytes"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func TestAKeptProcessReplaysItsRecentOutputToEachFollower(t *testing.T) {
	g, kept := &guest{}, newFeed(true)
	g.processes.add(&process{child: &child{pid: 7}, feed: kept})
	ours, theirs := net.Pipe()
	defer g.answer(theirs).Close()
	box := sandbox.GuestOver(wire.NewLink(ours, wire.Caller, wire.MaxGuestFrame))
	say := func(text string) { kept.send(append(make([]byte, wire.HeaderSize), text...), wire.KindStdout) }
	follow := func(request wire.Follow) func() (string, wire.Exit, error) {
		process, err := box.Follow(t.Context(), request)
		require.NoError(t, err)
		return func() (string, wire.Exit, error) {
			var output bytes.Buffer
			exit, err := process.Wait(sandbox.Output{Stdout: &output})
			return output.String(), exit, err
		}
	}

	say("forgotten")
	for range backlogSize / 1000 {
		say(strings.Repeat("x", 1000))
	}
	say("recent ")
	displaced := follow(wire.Follow{PID: 7})
	say("live ")
	current := follow(wire.Follow{PID: 7, TakeOver: true})
	say("last")
	kept.finish(wire.Exit{Status: 3})

	_, _, err := displaced()
	assert.True(t, wire.IsLost(err))
	output, exit, err := current()
	require.NoError(t, err)
	assert.Equal(t, []any{"last", 3}, []any{output, exit.Status})
	output, exit, err = follow(wire.Follow{PID: 7, Replay: true})()
	require.NoError(t, err)
	assert.Equal(t, []any{"recent live last", 3}, []any{strings.TrimLeft(output, "x"), exit.Status})
	_, err = box.Follow(t.Context(), wire.Follow{PID: 8})
	assert.ErrorIs(t, err, wire.ErrNoProcess)
}
