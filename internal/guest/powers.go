//go:build linux

package guest

import (
	"errors"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const capabilityBits = 64

// powers says what sessions may do beyond an ordinary user.
type powers struct {
	// granted are the capabilities that the project's config added.
	granted []uintptr
	// confined runs a function on a thread whose children can never hold any
	// other capability, even as uid 0. The bounding set belongs to a thread.
	confined func(func())
}

// limitPowers drops NET_ADMIN, which only boot needs, and sets up the thread that starts sessions.
func limitPowers(config wire.Boot) (powers, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return powers{}, err
	}
	granted := (uint64(sets[1].Permitted)<<32 | uint64(sets[0].Permitted)) &^ config.GuestCapabilities

	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	if netAdmin := uint32(1 << unix.CAP_NET_ADMIN); config.GuestCapabilities&uint64(netAdmin) != 0 {
		sets[0].Permitted &^= netAdmin
		sets[0].Effective &^= netAdmin
		if _, _, errno := syscall.AllThreadsSyscall(syscall.SYS_PRCTL, unix.PR_CAPBSET_DROP, unix.CAP_NET_ADMIN, 0); errno != 0 {
			return powers{}, errno
		}
	}
	if _, _, errno := syscall.AllThreadsSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets[0])), 0); errno != 0 {
		return powers{}, errno
	}
	// A session that is uid 0 must not reach the channel through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return powers{}, err
	}

	var p powers
	for bit := range uintptr(capabilityBits) {
		if granted&(1<<bit) != 0 {
			p.granted = append(p.granted, bit)
		}
	}
	if config.Sudo {
		p.confined = func(job func()) { job() }
		return p, nil
	}
	var err error
	p.confined, err = confinedThread(granted)
	return p, err
}

func confinedThread(keep uint64) (func(func()), error) {
	jobs := make(chan func())
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
		}
	}()
	run := func(job func()) {
		done := make(chan struct{})
		jobs <- func() { job(); close(done) }
		<-done
	}
	var failure error
	run(func() {
		for bit := range uintptr(capabilityBits) {
			if keep&(1<<bit) != 0 {
				continue
			}
			// EINVAL: this kernel has no such capability.
			if err := unix.Prctl(unix.PR_CAPBSET_DROP, bit, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
				failure = err
			}
		}
	})
	return run, failure
}
