//go:build stress && linux

package stress

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const fullDisk = "no space left on device"

// disk is a small file system of the test's own.
type disk string

func mountDisk(t *testing.T, dir, size string) disk {
	t.Helper()
	require.True(t, harness.IsRoot(), "the fault tests mount disks and start an engine, so they need root")
	info, err := os.Stat(dir)
	require.NoError(t, err)
	owner := info.Sys().(*syscall.Stat_t)
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%s,mode=755,uid=%d,gid=%d", size, owner.Uid, owner.Gid), "tmpfs", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Cleanup(func() { assert.NoError(t, exec.Command("umount", "--lazy", dir).Run()) })
	return disk(dir)
}

// fill leaves some pages free, until the result is called. The filler has no name, so no command sees it.
func (d disk) fill(t *testing.T, pagesLeft int) (free func()) {
	t.Helper()
	filler, err := os.CreateTemp(string(d), ".filler")
	require.NoError(t, err)
	require.NoError(t, os.Remove(filler.Name()))
	t.Cleanup(func() { _ = filler.Close() })
	var room syscall.Statfs_t
	require.NoError(t, syscall.Statfs(string(d), &room))
	// A sandbox that writes meanwhile may have taken a page.
	for pages := int64(room.Bavail) - int64(pagesLeft); pages > 0; pages-- {
		if err := syscall.Fallocate(int(filler.Fd()), 0, 0, pages*room.Bsize); !errors.Is(err, syscall.ENOSPC) {
			require.NoError(t, err)
			break
		}
	}
	return func() { require.NoError(t, filler.Close()) }
}

// smallDisks are the folders that get one. A user's home usually holds both the state and the project.
var smallDisks = map[string]string{"state": "~/.agentbox", "project": ".", "home": "~/"}

func withSmallDisk(t *testing.T, dir string) (*harness.Project, disk) {
	t.Helper()
	p := harness.New(t)
	p.Mkdir(dir)
	d := mountDisk(t, filepath.Clean(p.Path(dir)), "48m")
	p.Mkdir(".")
	return p, d
}

// pagesLeft makes the first round's disk quite full, and lets the others' commands get some way.
func (d dice) pagesLeft(round int) int { return min(round, 1) * (1 + d.IntN(12)) }

func assertWorkedOrNamedTheDisk(t *testing.T, result harness.Result) {
	t.Helper()
	t.Logf("status %d: %.300q", result.Status, result.Stderr)
	if result.Status != 0 {
		assert.Contains(t, strings.ToLower(result.Stdout+result.Stderr), fullDisk)
	}
}

func TestFaultFullDiskDuringACommand(t *testing.T) {
	t.Parallel()
	for name, prepare := range chores {
		for place, dir := range smallDisks {
			t.Run(name+"/"+place, func(t *testing.T) {
				t.Parallel()
				dice := diceOf(t)
				p, disk := withSmallDisk(t, dir)
				c := prepare(t, p)
				for round := range *faultRounds {
					c.reset()
					free := disk.fill(t, dice.pagesLeft(round))
					assertWorkedOrNamedTheDisk(t, p.Agentbox(c.args...))
					free()
					assert.Empty(t, p.HostSh("find . -path './.git/*.lock'").OK())
					c.resume(p)
				}
			})
		}
	}
}

func TestFaultFullDiskDuringRun(t *testing.T) {
	t.Parallel()
	for place, dir := range smallDisks {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			p, disk := withSmallDisk(t, dir)
			newWorkday(t, p).onAFullDisk(disk)
		})
	}
}

func (w *workday) onAFullDisk(disk disk) {
	t, dice := w.t, diceOf(w.t)
	for round := range *faultRounds {
		w.p.Write("edited-on-the-host", strings.Repeat(fmt.Sprintln(dice.Uint64()), 100))
		free := disk.fill(t, dice.pagesLeft(round))
		assertWorkedOrNamedTheDisk(t, w.p.Run("true"))
		w.awaitEnd()
		free()
		w.assertUnharmed()

		session := w.start()
		session.Expect(atWork)
		free = disk.fill(t, dice.pagesLeft(round))
		session.Send("\r")
		result := w.finish(session)
		t.Logf("at the end: status %d: %.600q", result.Status, result.Stdout)
		assert.Empty(t, session.Unrestored())
		w.assertNothingPlanted()
		w.awaitEnd()
		free()
		w.assertUnharmed()
	}
}
