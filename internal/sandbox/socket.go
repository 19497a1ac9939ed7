package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	socketExt = ".sock"
	// maxSocketPath is what macOS and Linux both accept.
	maxSocketPath = 103
)

// Socket is the path at which a sandbox's supervisor listens. Names sort by age.
type Socket string

// SocketDir holds the sockets of one project.
func SocketDir(st state.Dir, projectID string) string { return filepath.Join(st.Sockets(), projectID) }

// NewSocket names the socket of a sandbox that starts now.
func NewSocket(st state.Dir, projectID string) Socket {
	return Socket(filepath.Join(SocketDir(st, projectID), strconv.FormatInt(time.Now().UnixMicro(), 36)+socketExt))
}

// Sockets lists a project's sockets, newest first. A killed supervisor leaves its own behind.
func Sockets(st state.Dir, projectID string) []Socket {
	entries, _ := os.ReadDir(SocketDir(st, projectID)) // no folder, no sandboxes
	var sockets []Socket
	for _, entry := range slices.Backward(entries) {
		if strings.HasSuffix(entry.Name(), socketExt) {
			sockets = append(sockets, Socket(filepath.Join(SocketDir(st, projectID), entry.Name())))
		}
	}
	return sockets
}

// IsOnlyOne reports whether no other sandbox of any project runs, and none of this project was left behind.
func (s Socket) IsOnlyOne(st state.Dir) bool {
	projects, err := os.ReadDir(st.Sockets())
	return err == nil && !slices.ContainsFunc(projects, func(entry fs.DirEntry) bool {
		return slices.ContainsFunc(Sockets(st, entry.Name()), func(other Socket) bool {
			return other != s && (filepath.Dir(string(other)) == filepath.Dir(string(s)) || !other.Abandoned())
		})
	})
}

// ContainerName is the name of the container behind the socket.
func (s Socket) ContainerName(p project.Project) string {
	return p.Name() + "-" + strings.TrimSuffix(filepath.Base(string(s)), socketExt)
}

// Listen creates the socket, and returns it as a file to hand to a supervisor.
func (s Socket) Listen() (file *os.File, err error) {
	listener, err := s.listen()
	if err == nil {
		defer listener.Close()
		file, err = listener.File()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the sandbox's socket: %w; set AGENTBOX_HOME to a folder on a local disk", err)
	}
	return file, nil
}

func (s Socket) listen() (listener *net.UnixListener, err error) {
	err = s.withAddress(func(address *net.UnixAddr) (err error) {
		if listener, err = net.ListenUnix("unix", address); err == nil {
			listener.SetUnlinkOnClose(false)
		}
		return err
	})
	return listener, err
}

// Abandoned reports whether the socket's supervisor has died.
func (s Socket) Abandoned() bool {
	conn, err := s.dial()
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// Dial returns nil if no supervisor listens there.
func (s Socket) Dial() (net.Conn, error) {
	conn, err := s.dial()
	if isGone(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach a running sandbox: %w", err)
	}
	return conn, nil
}

func (s Socket) dial() (conn net.Conn, err error) {
	err = s.withAddress(func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

func isGone(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, fs.ErrNotExist)
}

// withAddress reaches a socket whose path is too long through a short-lived link to its folder.
func (s Socket) withAddress(use func(*net.UnixAddr) error) error {
	path := string(s)
	if len(path) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "agentbox-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(short)
		if err := os.Symlink(filepath.Dir(path), filepath.Join(short, "run")); err != nil {
			return err
		}
		path = filepath.Join(short, "run", filepath.Base(path))
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
