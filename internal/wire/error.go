package wire

import (
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/libp2p/go-yamux/v5"
)

// RemoteError is a failure that the other side reported.
type RemoteError struct {
	Message string
	// Status is the exit status that a shell would give, or 0 if there is no usual one.
	Status int `json:",omitempty"`
	// Cause names one of the errors that errors.Is recognises across the wire.
	Cause string `json:",omitempty"`
}

// What a guest answers when a call names the wrong thing.
var (
	ErrNoProcess  = errors.New("no such process in the sandbox")
	ErrNoUser     = errors.New("unknown user")
	ErrNotRegular = errors.New("not a regular file")
)

// What a supervisor answers in its guest's place.
var (
	ErrPaused = errors.New("the sandbox is paused")
	ErrEnded  = errors.New("the sandbox has ended")
)

// IsLost reports whether a call failed because its connection, or one further on, ended.
func IsLost(err error) bool { return IsBroken(err) || errors.Is(err, io.EOF) }

// IsBroken is IsLost for an error that may have come from elsewhere, where io.EOF can mean anything.
func IsBroken(err error) bool {
	return errors.Is(err, errStreamReset) || errors.Is(err, yamux.ErrSessionShutdown)
}

var causes = map[string]error{
	"not-found": fs.ErrNotExist, "exists": fs.ErrExist, "permission": fs.ErrPermission,
	"no-space": syscall.ENOSPC, "is-folder": syscall.EISDIR, "not-folder": syscall.ENOTDIR, "no-process": ErrNoProcess,
	"paused": ErrPaused, "ended": ErrEnded, "unsupported": errors.ErrUnsupported, "no-user": ErrNoUser, "not-regular": ErrNotRegular,
}

func (e *RemoteError) Error() string { return e.Message }
func (e *RemoteError) Unwrap() error { return causes[e.Cause] }

func asRemote(err error) *RemoteError {
	remote := &RemoteError{Message: err.Error()}
	if errors.As(err, &remote) {
		return remote
	}
	for name, cause := range causes {
		if errors.Is(err, cause) {
			remote.Cause = name
		}
	}
	return remote
}
