package wire

// A Door is a unix socket of the host, in a folder that the sandbox has read-only. It leads past the engine's streams,
// which copy every byte several times. The guest connects, sends the key, replies, and waits for one byte of welcome.
type Door struct {
	Path string
	// Key tells the guest from any other process that sees the folder.
	Key string
}

// Where that folder is in a sandbox. A program's root can move other folders, but not a mount in /dev.
const (
	ProjectDoors = "/opt/agentbox/doors"
	ProgramDoors = "/dev/doors"
)

// Calls to the guest that it answers by coming to a door.
const (
	OpShortcut Kind = 160 // Door; that connection is the channel from then on, and the first one ends with it
	OpTransfer Kind = 161 // Transfer, then as its Op
)

// Transfer is a call about a file whose raw bytes go through a door.
// Its stream still tells a whole transfer, by a clean end, from a broken one, which ends in a reset or an error.
type Transfer struct {
	Door Door
	Op   Kind
	File FileRequest
}
