package wire

import "time"

// Calls about detached sessions, and about what a sandbox uses.
const (
	OpKeep    Kind = 120 // to a supervisor, after OpAttach: Exec → Detached; the session is then the supervisor's
	OpReturn  Kind = 121 // to a supervisor: a Detached's ID → as OpExec, starting with the recent output
	OpCollect Kind = 122 // to a supervisor: a Detached's ID → its Farewell, or null while it runs
	OpUsage   Kind = 123 // to the guest → Usage
)

// Detached is a session that no terminal keeps alive.
type Detached struct {
	ID string `json:"id"`
	// Command is shortened for display.
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

// Usage is what a sandbox takes of the machine. A figure that the engine does not keep is left out.
type Usage struct {
	// CPUPercent is 100 for one busy core.
	CPUPercent  *float64 `json:"cpu_percent,omitempty"`
	MemoryBytes *int64   `json:"memory_bytes,omitempty"`
}
