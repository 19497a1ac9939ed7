package witness

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported is true where the supervisor can share a kernel with its sandbox.
const Supported = true

// readEvents notes the files of one batch of events, and reports whether more may wait.
func readEvents(events int, note func(Version)) (more bool) {
	const size, fdOffset = unix.FAN_EVENT_METADATA_LEN, unsafe.Offsetof(unix.FanotifyEventMetadata{}.Fd)
	var batch [64 * size]byte
	n, err := unix.Read(events, batch[:])
	for at := 0; at+size <= n; at += size {
		fd := int(int32(binary.NativeEndian.Uint32(batch[at+int(fdOffset):])))
		if fd < 0 { // events were lost, so their files count as the host's
			continue
		}
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil {
			note(Version{stat.Ino, stat.Size, stat.Mtim.Nano()})
		}
		_ = unix.Close(fd)
	}
	// Any other error is about one event, whose file could not be opened.
	return !errors.Is(err, unix.EAGAIN)
}
