package e2bwire

import "github.com/agentbox-cli/agentbox/internal/wire"

// Command is what a process runs.
type Command struct {
	Cmd  string            `json:"cmd"`
	Args []string          `json:"args,omitempty"`
	Envs map[string]string `json:"envs,omitempty"`
	Cwd  string            `json:"cwd,omitempty"`
}

// Argv is the program and its arguments.
func (c Command) Argv() []string { return append([]string{c.Cmd}, c.Args...) }

// PTY is a terminal.
type PTY struct {
	Size struct {
		Cols uint16 `json:"cols"`
		Rows uint16 `json:"rows"`
	} `json:"size"`
}

// PTYOf is a terminal of that size.
func PTYOf(size wire.Size) *PTY {
	pty := &PTY{}
	pty.Size.Cols, pty.Size.Rows = size.Cols, size.Rows
	return pty
}

// Window is the terminal's size.
func (p PTY) Window() wire.Size { return wire.Size{Cols: p.Size.Cols, Rows: p.Size.Rows} }

// StartRequest asks for a stream of ProcessMessage.
type StartRequest struct {
	Process Command `json:"process"`
	PTY     *PTY    `json:"pty,omitempty"`
	Tag     string  `json:"tag,omitempty"`
	// Stdin is true if absent.
	Stdin *bool `json:"stdin,omitempty"`
}

// Selector names a process by one of its fields.
type Selector struct {
	PID int    `json:"pid,omitempty"`
	Tag string `json:"tag,omitempty"`
}

// ProcessRequest is the request of each call about a running process.
type ProcessRequest struct {
	Process Selector `json:"process"`
	// Input is for SendInput, and PTY for Update.
	Input Data `json:"input,omitzero"`
	PTY   *PTY `json:"pty,omitempty"`
	// Signal, for SendSignal, is an enum, so a name or a number.
	Signal any `json:"signal,omitempty"`
}

// Data is input or output. One of its fields is set.
type Data struct {
	Stdin  []byte `json:"stdin,omitempty"`
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
	PTY    []byte `json:"pty,omitempty"`
}

// ProcessMessage is one message of a process's stream.
type ProcessMessage struct {
	Event ProcessEvent `json:"event"`
}

// ProcessEvent has one of its fields set: Start first, and End last.
type ProcessEvent struct {
	Start     *Selector `json:"start,omitempty"`
	Data      *Data     `json:"data,omitempty"`
	Keepalive *Empty    `json:"keepalive,omitempty"`
	End       *End      `json:"end,omitempty"`
}

// End is how a process ended. After a signal, envd gives the code -1 and a status such as "signal: killed".
type End struct {
	ExitCode int    `json:"exitCode"`
	Exited   bool   `json:"exited"`
	Status   string `json:"status"`
	Error    string `json:"error,omitempty"`
}

// ProcessList is the reply to List.
type ProcessList struct {
	Processes []Process `json:"processes"`
}

// Process is a running process that Start made.
type Process struct {
	Selector
	Config Command `json:"config"`
}
