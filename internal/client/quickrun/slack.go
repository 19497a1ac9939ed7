package quickrun

import (
	"os"
	"runtime/debug"
	"time"
)

// init lets the heap grow further at first. What the other packages allocate as they are
// initialised is no garbage, and looking for some is a tenth of a short command's work.
func init() {
	if os.Getenv("GOGC") == "" { // a supervisor has it set, and decides for itself
		usual := debug.SetGCPercent(400)
		time.AfterFunc(250*time.Millisecond, func() { debug.SetGCPercent(usual) })
	}
}
