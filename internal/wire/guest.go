package wire

import (
	"io/fs"
	"time"
)

// Where the sandbox's fixed parts are mounted.
const (
	GuestPath = "/opt/agentbox/guest"
	BinPath   = "/opt/agentbox/bin"
)

// GracePeriod is how long a process gets between the request to end and SIGKILL.
const GracePeriod = 2 * time.Second

// First arguments of the guest's binary.
const (
	// LastingMode, followed by a duration, is a guest that outlives its channel until that deadline.
	LastingMode = "lasting"
	// BridgeMode, run through the engine's exec, is a new channel to a lasting guest.
	BridgeMode = "bridge"
)

// Calls to the guest. A running sandbox outlives an update of the CLI, so the
// numbers of all operations stay as they are.
const (
	OpBoot     Kind = 32  // Boot → Booted
	OpHostPort Kind = 35  // a port to listen on and pass up as ("localhost", port)
	OpConnect  Kind = 36  // a port on the sandbox's loopback → reply, then raw bytes
	OpEndAll   Kind = 37  // replies when no process but the guest is left
	OpFiles    Kind = 38  // []File to write
	OpDeadline Kind = 39  // the time.Duration left to a program's sandbox, or 0 for no end
	OpFreeze   Kind = 140 // true stops every process but the guest, and false undoes that
)

// Calls from the guest to the supervisor.
const (
	OpDial   Kind = 64 // Dial, then raw bytes
	OpLaunch Kind = 65 // LaunchRequest → Launch
)

// Boot sets the container up. It is the first call, and no process runs before it.
type Boot struct {
	User User
	// Project, if any, must show its .agentbox folder, or the engine does not see the host's files.
	Project string
	// WorkDir is where relative paths start. It defaults to Project, and then to the home folder.
	WorkDir string
	// AsRoot makes root the user of the calls that name none.
	AsRoot bool `json:",omitempty"`
	// Env is added to the container's variables for every process.
	Env Words `json:",omitempty"`
	// Umask, if set, is that of the user's processes.
	Umask *int `json:",omitempty"`
	// Files are written as root.
	Files []File
	// Volumes are mount points to hand to the user while they are empty.
	Volumes []string
	// Launchers are the agents' command names.
	Launchers []string
	// OwnNetwork is true when the container has a network of the engine's, and needs none from the guest.
	OwnNetwork bool
	// Unplug takes down the interfaces of a container that cannot be made without one.
	Unplug bool `json:",omitempty"`
	// Hosts are extra lines for /etc/hosts.
	Hosts []string
	// GuestCapabilities is the mask of capabilities that were added for the guest alone.
	GuestCapabilities uint64
	Sudo              bool
}

// Booted lists what Boot could not do, though the sandbox is usable.
type Booted struct{ Warnings []string }

// User is who sessions run as.
type User struct {
	UID, GID   int
	Name, Home string
}

// File is a file in the container.
type File struct {
	Path string
	Data []byte
	// Mode defaults to 0644.
	Mode fs.FileMode `json:",omitempty"`
	// UID and GID default to root's.
	UID, GID int `json:",omitempty"`
	// Append puts Data after what the file holds, if it exists.
	Append bool `json:",omitempty"`
}

// Dial is an outbound connection, to a name or to the bare address that a program used.
type Dial struct {
	Host string
	Port uint16
}

// LaunchRequest asks how to start an agent.
type LaunchRequest struct {
	Agent string
	Env   Words
}

// Launch is how to start an agent.
type Launch struct {
	Path string
	// Args go before the typed arguments.
	Args []string
	// Env is added to the launcher's variables.
	Env []string
	// Files are written first.
	Files []File
}
