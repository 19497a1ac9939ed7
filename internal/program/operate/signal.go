package operate

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// linuxSignals are in the order of their numbers, some of which are different on macOS.
const linuxSignals = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH"

// ParseSignal reads a name, with or without SIG, or a number as Linux has it.
func ParseSignal(text string) (syscall.Signal, error) {
	name, names := strings.TrimPrefix(strings.ToUpper(text), "SIG"), strings.Fields(linuxSignals)
	if number, err := strconv.Atoi(text); err == nil && number >= 1 && number <= len(names) {
		name = names[number-1]
	}
	if sig := unix.SignalNum("SIG" + name); sig != 0 {
		return sig, nil
	}
	return 0, provider.Invalid(fmt.Sprintf("%q is not a signal", text), "use one such as TERM, KILL, 15 or 9")
}
