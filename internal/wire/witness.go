package wire

// WitnessMode is the guest binary's job in the helper container that lets the supervisor see which files a sandbox writes.
// Its arguments are the sandbox's process id and the project's path, quoted as in Go. It sends a descriptor to WitnessSocket.
const (
	WitnessMode   = "witness"
	WitnessSocket = "/opt/agentbox/witness"
)
