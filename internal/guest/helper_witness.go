//go:build linux

package guest

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// witness runs in a helper container, never in a sandbox. A mark on the sandbox's own
// mount of the project reports the writes that go through that mount, and none of the host's.
func witness(args []string) error {
	if len(args) != 2 {
		return errors.New("witness takes a process id and a path")
	}
	project, err := strconv.Unquote(args[1])
	if err := errors.Join(err, checkGuest(args[0])); err != nil {
		return err
	}
	group, err := unix.FanotifyInit(unix.FAN_CLASS_NOTIF|unix.FAN_NONBLOCK, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("fanotify_init", err)
	}
	const how = unix.FAN_MARK_ADD | unix.FAN_MARK_MOUNT | unix.FAN_MARK_DONT_FOLLOW
	if err := unix.FanotifyMark(group, how, unix.FAN_MODIFY|unix.FAN_CLOSE_WRITE, unix.AT_FDCWD, "/proc/"+args[0]+"/root"+project); err != nil {
		return os.NewSyscallError("fanotify_mark", err)
	}
	return wire.SendFile(wire.WitnessSocket, group)
}
