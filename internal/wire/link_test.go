package wire

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFloodOfCallsStopsAtTheLimitAndTheLinkSurvives(t *testing.T) {
	near, far := net.Pipe()
	supervisor, guest := NewLink(near, Caller, MaxGuestFrame), NewLink(far, Callee, MaxFrame)
	defer supervisor.Close()
	go supervisor.Serve(Handlers{OpDial: func(stream *Stream, _ *Frame) error {
		err := Send(stream, KindReply, true)
		<-supervisor.Done()
		return err
	}})
	go guest.Serve(Handlers{OpLaunch: Unary(func(word string) (string, error) { return word, nil })})

	for range MaxStreams {
		_, err := guest.Start(t.Context(), OpDial, Dial{}, nil)
		require.NoError(t, err)
	}
	_, err := guest.Start(t.Context(), OpDial, Dial{}, nil)
	require.Error(t, err)

	var reply string
	require.NoError(t, supervisor.Call(t.Context(), OpLaunch, "alive", &reply))
	assert.Equal(t, "alive", reply)
}

func TestTheHostCanOpenMoreCallsThanAGuest(t *testing.T) {
	near, far := net.Pipe()
	supervisor, guest := NewLink(near, Caller, MaxGuestFrame), NewLink(far, Callee, MaxFrame)
	defer supervisor.Close()
	go guest.Serve(Handlers{OpExec: func(stream *Stream, _ *Frame) error {
		err := Send(stream, KindReply, true)
		<-guest.Done()
		return err
	}})
	for range MaxStreams + 1 {
		_, err := supervisor.Start(t.Context(), OpExec, nil, nil)
		require.NoError(t, err)
	}
}
