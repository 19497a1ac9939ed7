package wire

import (
	"fmt"
	"io/fs"
	"syscall"
)

// The engine's streams copy every byte several times. So for a large upload, a helper container that
// mounts only that file, read-only, opens it and passes the descriptor to the guest, which copies it once.
// For other large transfers, it passes a connection to a socket of the caller's, on which they make that one call.
const (
	// OpBorrow, to a supervisor, is Loan → Entry.
	OpBorrow Kind = 156
	// OpTakeFile, to the guest, is a FileRequest → reply once it listens at the abstract socket To, then Entry.
	OpTakeFile Kind = 157
	// OpTakeLink is the same, up to an empty Entry. The guest then reads and writes files for the other end of that connection.
	OpTakeLink Kind = 159
	// LendMode, followed by that socket and an Identity, is the helper. It finds the file at LentPath.
	LendMode = "lend"
	LentPath = "/opt/agentbox/lent"
)

// Loan asks for a file of the host to be copied into a sandbox.
type Loan struct {
	Source, Identity string
	Target           FileRequest
	// IsSocket asks for a connection to Source instead.
	IsSocket bool
}

// Identity differs if the engine finds another file at a path than the caller opened.
func Identity(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d-%d", info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
}
