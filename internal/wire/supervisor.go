package wire

import "time"

// Calls from the CLI to a supervisor.
const (
	OpDescribe Kind = 96  // → Info
	OpAttach   Kind = 97  // Attach → Welcome; the sandbox then lives until OpDetach or the connection's end
	OpDetach   Kind = 98  // Detach → Farewell
	OpAnswer   Kind = 99  // Answer → notices
	OpStop     Kind = 100 // replies when the container is gone
	OpNetwork  Kind = 101 // → Network
)

// Network is a sandbox's policy for outbound connections.
type Network struct {
	Mode string `json:"mode"`
	// Sandbox names the running sandbox that it is in force in, if there is one.
	Sandbox string `json:"sandbox,omitempty"`
	// Bypassed means that a Compose network_mode lets connections go around these rules.
	Bypassed bool `json:"bypassed"`
	// Rules are in the order they are tried.
	Rules []NetworkRule `json:"rules"`
}

// NetworkRule is one rule of a Network.
type NetworkRule struct {
	Action string `json:"action"`
	Host   string `json:"host"`
	Source string `json:"source"`
}

// Relayed are the guest's calls that a supervisor passes on from the CLI.
var Relayed = []Kind{
	OpExec, OpInput, OpFollow, OpControl, OpProcesses, OpConnect, OpUsage,
	OpReadFile, OpWriteFile, OpStat, OpList, OpMakeDir, OpMove, OpRemove, OpPack, OpUnpack, OpWatch, OpTransfer,
}

// Info describes a sandbox.
type Info struct {
	// ID is the container's id. It is empty while the sandbox starts.
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Project   string    `json:"project"`
	ProjectID string    `json:"project_id"`
	Image     string    `json:"image"`
	Created   time.Time `json:"created"`
	Sessions  int       `json:"sessions"`
	Ready     bool      `json:"ready"`
	// Ending is true once the sandbox takes no more sessions.
	Ending bool `json:"ending,omitempty"`
	// ConfigDigest identifies the .agentbox folder that the sandbox was made from.
	ConfigDigest string `json:"config_digest"`
	// Supervisor is the process id on the host.
	Supervisor int `json:"supervisor_pid"`
	// Ports are the forwarded ports, in order.
	Ports []Port `json:"ports"`
	// Detached are among the Sessions.
	Detached []Detached `json:"detached"`
}

// Attach opens a session.
type Attach struct {
	// HostEnv is the joining shell's environment, from which the supervisor picks what may enter.
	HostEnv Words
	// Terminal is true if notices go to one.
	Terminal bool `json:",omitempty"`
}

// Detach ends a session.
type Detach struct {
	// Unseen means that nobody would read the Farewell, as the terminal has been closed.
	Unseen bool `json:",omitempty"`
}

// Welcome admits a session.
type Welcome struct {
	// Ending is true when the sandbox takes no more sessions.
	Ending  bool
	Env     Words
	Notices []string
	// Prepare is a command to run before the session's own.
	Prepare []string `json:",omitempty"`
}

// Farewell is what the user should see at a session's end.
type Farewell struct {
	Notices   []string
	Questions []Question
}

// Question offers to undo something that the supervisor did to be safe.
type Question struct {
	ID int
	// Detail is shown before Prompt. Unasked is shown instead of both when there is no terminal, and after a no.
	Detail, Prompt, Unasked string
}

// Answer says yes to a Question.
type Answer struct{ ID int }
