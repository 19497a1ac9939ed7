//go:build linux

package guest

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// meteredConn stands for the engine's stream.
type meteredConn struct {
	net.Conn
	carried atomic.Int64
}

func (c *meteredConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	c.carried.Add(int64(n))
	return n, err
}

func (c *meteredConn) Write(data []byte) (int, error) {
	c.carried.Add(int64(len(data)))
	return c.Conn.Write(data)
}

type doorFixture struct {
	guest  *guest
	engine *meteredConn
	first  *wire.Link
	doors  sandbox.Doors
}

func newDoorFixture(t *testing.T) doorFixture {
	folder, err := os.MkdirTemp("/tmp", "doors") // a socket's path must be short
	require.NoError(t, err)
	ours, theirs := net.Pipe()
	f := doorFixture{
		guest:  &guest{config: wire.Boot{WorkDir: t.TempDir(), User: wire.User{UID: os.Getuid(), GID: os.Getgid()}}},
		engine: &meteredConn{Conn: ours}, doors: sandbox.Doors{Here: folder, Inside: folder},
	}
	f.guest.answer(theirs)
	f.first = wire.NewLink(f.engine, wire.Caller, wire.MaxGuestFrame)
	t.Cleanup(func() {
		_ = f.first.Close()
		assert.NoError(t, os.Remove(folder), "no door is left")
	})
	return f
}

func (f doorFixture) box() sandbox.Guest { return sandbox.GuestOver(f.first).WithDoors(f.doors) }

var large = bytes.Repeat([]byte("0123456789abcdef"), 1<<19)

func copyThereAndBack(t *testing.T, box sandbox.Guest) {
	t.Helper()
	_, err := box.WriteFile(t.Context(), at("one/large"), bytes.NewReader(large))
	require.NoError(t, err)
	archive, err := box.Pack(t.Context(), at("one"))
	require.NoError(t, err)
	defer archive.Close()
	require.NoError(t, box.Unpack(t.Context(), at("two"), archive))
	content, err := box.ReadFile(t.Context(), at("two/large"))
	require.NoError(t, err)
	defer content.Close()
	read, err := io.ReadAll(content)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(large, read))
}

func TestLargeFilesGoThroughADoor(t *testing.T) {
	f := newDoorFixture(t)
	copyThereAndBack(t, f.box())
	assert.Less(t, f.engine.carried.Load(), int64(len(large)/4))
}

func TestWithNoWayToTheDoorTheChannelCarriesAll(t *testing.T) {
	f := newDoorFixture(t)
	f.doors.Inside = "/nowhere"
	link, err := f.doors.Shortcut(t.Context(), f.first)
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.Same(t, f.first, link)
	copyThereAndBack(t, f.box())
}

func TestAShortcutCarriesTheChannelAndEndsIt(t *testing.T) {
	f := newDoorFixture(t)
	direct, err := f.doors.Shortcut(t.Context(), f.first)
	require.NoError(t, err)
	copyThereAndBack(t, sandbox.GuestOver(direct))
	assert.Less(t, f.engine.carried.Load(), int64(4<<10))
	require.NoError(t, direct.Close())
	<-f.first.Done()
}

func TestAFailureAtEitherEndOfADoorIsReported(t *testing.T) {
	f := newDoorFixture(t)
	_, err := f.box().WriteFile(t.Context(), at("."), bytes.NewReader(large))
	require.ErrorIs(t, err, syscall.EISDIR)

	require.NoError(t, os.WriteFile(filepath.Join(f.guest.config.WorkDir, "large"), large, 0o600))
	content, err := f.box().ReadFile(t.Context(), at("large"))
	require.NoError(t, err)
	defer content.Close()
	require.NoError(t, f.first.Close())
	_, err = io.Copy(io.Discard, content)
	assert.True(t, wire.IsLost(err), "only the stream can say that it is whole: %v", err)
}

func TestOnlyTheKeyOpensADoor(t *testing.T) {
	f := newDoorFixture(t)
	ours, theirs := net.Pipe()
	strangers := make(chan net.Conn, 2)
	go wire.NewLink(theirs, wire.Callee, wire.MaxFrame).Serve(wire.Handlers{
		wire.OpShortcut: wire.Streaming(func(stream *wire.Stream, door wire.Door) error {
			for _, guess := range []string{"", door.Key[1:] + "?"} {
				conn, err := net.Dial("unix", door.Path)
				if err != nil {
					return err
				}
				_, _ = io.WriteString(conn, guess)
				strangers <- conn
			}
			return f.guest.shortcut(f.first)(stream, &wire.Frame{Payload: []byte(`{"Path":"` + door.Path + `","Key":"` + door.Key + `"}`)})
		}),
	})
	first := wire.NewLink(ours, wire.Caller, wire.MaxGuestFrame)
	defer first.Close()
	direct, err := f.doors.Shortcut(t.Context(), first)
	require.NoError(t, err)
	defer direct.Close()
	_, err = sandbox.GuestOver(direct).Stat(t.Context(), at("."))
	require.NoError(t, err)
	for range cap(strangers) {
		conn := <-strangers
		heard, _ := io.ReadAll(conn)
		assert.Empty(t, heard)
		assert.NoError(t, conn.Close())
	}
}
