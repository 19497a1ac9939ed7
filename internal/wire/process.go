package wire

import "time"

// Calls to the guest about processes.
const (
	OpExec      Kind = 33 // Exec → Started, then output frames until KindExit
	OpInput     Kind = 34 // Input, then raw bytes → reply
	OpFollow    Kind = 40 // Follow → as OpExec
	OpControl   Kind = 41 // Control
	OpProcesses Kind = 42 // → a ProcessInfo frame each
)

// Root is the user that has the capabilities which a package manager needs.
const Root = "root"

// Exec starts a process in a session of its own.
type Exec struct {
	// Argv is empty for a login shell.
	Argv Words
	// Env is added to the container's variables. Later entries win.
	Env Words
	// Dir, like every path, starts at the user's default folder unless it is absolute.
	Dir []byte
	// User is a name in the container's passwd file, or empty for the sandbox's user.
	User     string    `json:",omitempty"`
	Terminal *Terminal `json:",omitempty"`
	// NoInput closes stdin at once.
	NoInput bool `json:",omitempty"`
	// Keep lets the process outlive its caller, and keeps its recent output for a Follow.
	Keep bool `json:",omitempty"`
	// Timeout, unless 0, kills the process and what it started.
	Timeout time.Duration `json:",omitempty"`
	Tag     string        `json:",omitempty"`
}

// Terminal says which of the process's standard files are a terminal. The others are pipes.
type Terminal struct {
	Size                  Size
	Stdin, Stdout, Stderr bool
}

// Size is a terminal's size.
type Size struct{ Rows, Cols, Width, Height uint16 }

// Started identifies a running process.
type Started struct{ PID int }

// Input feeds a process.
type Input struct {
	PID int
	// KeepOpen leaves stdin open after these bytes.
	KeepOpen bool `json:",omitempty"`
}

// Follow connects to the output of a process. A kept one can also be followed shortly after its end.
type Follow struct {
	PID int
	// Replay starts with the recent output of a kept process.
	Replay bool
	// TakeOver disconnects the other followers of a kept process.
	TakeOver bool
}

// Control sends a signal to any process of the sandbox, or resizes a started one's terminal.
type Control struct {
	PID int
	// Signal is a name, such as SIGINT, since the numbers differ between systems.
	Signal string `json:",omitempty"`
	Size   *Size  `json:",omitempty"`
}

// ProcessInfo describes a process that Exec started.
type ProcessInfo struct {
	PID       int
	Argv      Words
	Dir, User string
	Tag       string
	Terminal  bool
	Kept      bool
	Followers int
	Started   time.Time
	// Exit is set once it has ended.
	Exit *Exit `json:",omitempty"`
}

// Exit is the last frame of a process's output.
type Exit struct {
	// Status is the exit code, or 128 plus the number of the signal that ended the process.
	Status   int
	TimedOut bool `json:",omitempty"`
	// HitProcessLimit and HitMemoryLimit tell what the sandbox ran into meanwhile.
	HitProcessLimit, HitMemoryLimit bool `json:",omitempty"`
}
