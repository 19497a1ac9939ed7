//go:build linux

package guest

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// graft is a mount on its way into the sandbox.
type graft struct {
	target   string
	readOnly bool
	// tree is a detached copy of the source, or -1 to mount the target over itself.
	tree int
}

// remount runs in the helper container, never in a sandbox. It enters the
// sandbox's mount namespace, where it runs nothing and follows no link.
func remount(args []string) error {
	if len(args)%3 != 1 {
		return errors.New("remount takes a process id, then a mode, a source and a target for each mount")
	}
	var grafts []graft
	for words := range slices.Chunk(args[1:], 3) {
		g, err := newGraft(words[0], words[1], words[2])
		if err != nil {
			return err
		}
		grafts = append(grafts, g)
	}
	if err := enterSandbox(args[0]); err != nil {
		return fmt.Errorf("cannot enter the sandbox: %w", err)
	}
	for _, g := range grafts {
		if err := g.attach(); err != nil {
			return fmt.Errorf("%s: %w", g.target, err)
		}
	}
	return nil
}

func newGraft(mode, quotedSource, quotedTarget string) (graft, error) {
	source, sourceErr := strconv.Unquote(quotedSource)
	target, targetErr := strconv.Unquote(quotedTarget)
	g, err := graft{target: target, readOnly: mode == "ro", tree: -1}, errors.Join(sourceErr, targetErr)
	if err == nil && source != "" {
		g.tree, err = unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE)
		err = os.NewSyscallError("open_tree", err)
	}
	return g, err
}

func checkGuest(pid string) error {
	self, selfErr := os.Stat("/proc/self/exe")
	first, firstErr := os.Stat("/proc/" + pid + "/exe")
	if err := errors.Join(selfErr, firstErr); err != nil {
		return err
	}
	// An update may have replaced the guest's file, but then it still runs under that name.
	if name, _ := os.Readlink("/proc/" + pid + "/exe"); !os.SameFile(self, first) && !strings.HasPrefix(name, wire.GuestPath) {
		return fmt.Errorf("process %s is not its guest", pid)
	}
	return nil
}

// checkContainer looks for an engine's mark. Under gVisor or in a virtual machine, the process is the runtime's, and has other mounts.
func checkContainer(pid string) error {
	for _, mark := range []string{".dockerenv", "run/.containerenv"} {
		if _, err := os.Lstat("/proc/" + pid + "/root/" + mark); err == nil {
			return nil
		}
	}
	return fmt.Errorf("process %s does not have the service's files", pid)
}

// enterSandbox moves this thread for good, and leaves it in the helper's own /proc, since the sandbox's is not to be trusted.
func enterSandbox(pid string) error {
	check := checkGuest
	pid, isService := strings.CutPrefix(pid, wire.RemountService)
	if isService {
		check = checkContainer
	}
	if err := check(pid); err != nil {
		return err
	}
	runtime.LockOSThread()
	proc, err := unix.Open("/proc", unix.O_PATH, 0)
	if err != nil {
		return err
	}
	namespace, err := unix.Open("/proc/"+pid+"/ns/mnt", unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	if err := unix.Setns(namespace, unix.CLONE_NEWNS); err != nil {
		return err
	}
	return unix.Fchdir(proc)
}

func (g graft) attach() error {
	target, mounted, err := openExactly(g.target)
	if errors.Is(err, unix.ENOENT) {
		return nil // it is gone again, and the supervisor hears when it is back
	} else if err != nil {
		return err
	}
	defer unix.Close(target)
	var current unix.Statfs_t
	if err := unix.Fstatfs(target, &current); err != nil {
		return err
	}
	if mounted && (g.tree < 0 || sameFile(g.tree, target)) && (!g.readOnly || current.Flags&unix.ST_RDONLY != 0) {
		return nil
	}
	tree := g.tree
	if tree < 0 {
		// Recursive, so that the guards below a folder stay in sight.
		if tree, err = unix.OpenTree(target, "", unix.OPEN_TREE_CLONE|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE); err != nil {
			return os.NewSyscallError("open_tree", err)
		}
	}
	defer unix.Close(tree)
	if err := unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH); errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil || !g.readOnly {
		return os.NewSyscallError("move_mount", err)
	}
	if err := unix.Fstatfs(tree, &current); err != nil || current.Flags&unix.ST_RDONLY != 0 {
		return err
	}
	// A rootless engine may not clear these.
	kept := uintptr(current.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return os.NewSyscallError("mount", unix.Mount("", "thread-self/fd/"+strconv.Itoa(tree), "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|kept, ""))
}

// openExactly opens a path that has no link in it, and tells whether it is a mount point.
func openExactly(path string) (fd int, mounted bool, err error) {
	if fd, err = unix.Open("/", unix.O_PATH, 0); err != nil {
		return -1, false, err
	}
	for name := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		parent := fd
		var stat unix.Stat_t
		if fd, err = unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW, 0); err == nil {
			err = unix.Fstat(fd, &stat)
			mounted = mountID(fd) != mountID(parent)
		}
		_ = unix.Close(parent)
		if err != nil {
			return -1, false, err
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			return -1, false, fmt.Errorf("%s is now a link, which a sandbox could have written", name)
		}
	}
	return fd, mounted, nil
}

func mountID(fd int) string {
	info, _ := os.ReadFile("thread-self/fdinfo/" + strconv.Itoa(fd))
	_, rest, _ := strings.Cut(string(info), "mnt_id:")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

func sameFile(a, b int) bool {
	var first, second unix.Stat_t
	return unix.Fstat(a, &first) == nil && unix.Fstat(b, &second) == nil && first.Dev == second.Dev && first.Ino == second.Ino
}
