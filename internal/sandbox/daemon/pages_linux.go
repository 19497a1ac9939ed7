package daemon

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram unmaps the pages of this program's file. Starting touched tens
// of megabytes of them, mostly Compose's, that are not needed again. The kernel
// keeps them cached, and maps one back when it is used.
func releaseProgram() {
	self, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var isProgram bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) > 1 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			isProgram = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+self+"\n")
		// A page that a loader has relocated differs from the file, and would be lost. It counts as anonymous, or as swapped.
		case len(fields) > 1 && fields[0] == "Anonymous:":
			isProgram = isProgram && fields[1] == "0"
		case len(fields) > 1 && fields[0] == "Swap:" && fields[1] == "0" && isProgram:
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
