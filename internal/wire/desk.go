package wire

// Calls that reach the user's desktop.
const (
	OpOpenURL      Kind = 130 // from the guest: a URL for the host's browser
	OpAgentInFront Kind = 131 // to the guest: the pid of a session → whether an agent reads its terminal
	OpPaste        Kind = 132 // to a supervisor, from the CLI alone: Paste → the text to paste instead, if any
)

// Paste is something that the user did on a session's terminal.
type Paste struct {
	PID int
	// Text is what was pasted. It is empty for Ctrl-V.
	Text []byte
	// HostEnv names the display of that terminal, which after `attach` need not be the one that the session started on.
	HostEnv Words
}
