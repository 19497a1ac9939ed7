package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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

// LinuxNumber is a signal's number in a sandbox.
func LinuxNumber(sig syscall.Signal) int {
	index := slices.Index(strings.Fields(linuxSignals), strings.TrimPrefix(unix.SignalName(sig), "SIG"))
	return cmp.Or(index+1, int(sig))
}

// Signal is for any process of a sandbox. The sandbox's own call also serves a caller's own command, which needs no feature.
func Signal(ctx context.Context, box provider.Sandbox, pid int, sig syscall.Signal) error {
	if err := provider.Require(box, provider.FeatureProcesses); err != nil {
		return err
	}
	return box.Signal(ctx, pid, sig)
}
