package supervised

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func TestALargeFileThatCannotBeLentIsStreamed(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, file.Truncate(worthLending))

	offered := make(chan string, 1)
	ours, theirs := net.Pipe()
	go wire.NewLink(theirs, wire.Callee, wire.MaxFrame).Serve(wire.Handlers{
		wire.OpBorrow: wire.Unary(func(loan wire.Loan) (any, error) {
			offered <- loan.Source
			return nil, errors.ErrUnsupported
		}),
		wire.OpWriteFile: wire.Streaming(func(stream *wire.Stream, _ any) error {
			size, _ := io.Copy(io.Discard, stream)
			return wire.Send(stream, wire.KindReply, wire.Entry{Size: size})
		}),
	})
	box := Over(ours, state.Dir(t.TempDir()), NewID())
	defer box.Close()
	entry, err := box.WriteFile(t.Context(), wire.FileRequest{Path: "large"}, file)
	require.NoError(t, err)
	assert.EqualValues(t, worthLending, entry.Size)
	require.Len(t, offered, 1)
	assert.Equal(t, file.Name(), <-offered)
}

func TestOnlyMadeIDsAreIDs(t *testing.T) {
	id := NewID()
	assert.True(t, IsID(id))
	for _, other := range []string{"", id[1:], id + ".ended", id[:8] + "/../" + id[12:]} {
		assert.False(t, IsID(other), other)
	}
}
