package wire

// Calls to the supervisor of a program's sandbox, which also takes OpStop.
const (
	OpAdopt   Kind = 150 // the creator hands over a container → notices, once the guest has booted
	OpRecord  Kind = 151 // → the sandbox's record
	OpTimeout Kind = 152 // the time.Duration from now to its end
	OpPause   Kind = 153
	OpResume  Kind = 154
	OpForward Kind = 155 // a port of the sandbox → the address on the host's loopback that leads there
	OpAllow   Kind = 158 // the hosts of more registries
)

// SurroundingsMode makes the guest's binary print Surroundings as JSON.
const SurroundingsMode = "surroundings"

// Surroundings are what a command finds in a sandbox.
type Surroundings struct {
	Env                 Words
	Arch                string
	CPUs                int
	DiskUsed, DiskTotal uint64
	// OwnPort is where the guest itself listens on loopback.
	OwnPort uint16
}
