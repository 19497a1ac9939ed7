package sweep

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// A sandbox can fill the disk, and what it planted must go all the same.

// reserveSize is enough to set usual files aside.
const reserveSize = 256 << 10

// holdReserve takes up room that a sweep can free.
func (b *book) holdReserve() {
	if !hostpath.Exists(b.path("reserve")) {
		filler := make([]byte, reserveSize)
		_, _ = rand.Read(filler) // some disks store zeros for nothing
		if os.WriteFile(b.path("reserve"), filler, 0o600) != nil {
			_ = os.Remove(b.path("reserve"))
		}
	}
}

func (b *book) makeRoom() {
	var disk syscall.Statfs_t
	if syscall.Statfs(b.dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < reserveSize {
		_ = os.Remove(b.path("reserve"))
	}
}

func isFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// restoreOnFullDisk removes the new content first. If the earlier one still does not fit, a later sweep puts it back.
func (g *Guard) restoreOnFullDisk(f Finding) error {
	_ = g.area(f.Path).Remove(f.Path) // it may have been moved aside
	if i := slices.IndexFunc(g.book.Aside, f.same); i >= 0 {
		g.book.Aside[i].Owed, g.book.changed = true, true
	}
	return g.repay()
}

// repay puts back the files that there was no room for.
func (g *Guard) repay() error {
	var errs []error
	for i, f := range g.book.Aside {
		if !f.Owed {
			continue
		}
		if _, err := os.Lstat(f.Path); err != nil {
			if err := g.put(f.Path, f.Restored); err != nil {
				errs = append(errs, fmt.Errorf("a sandbox changed %s, and your version cannot be put back yet: %w; the next agentbox command tries again", f.Path, err))
				continue
			}
		}
		g.book.Aside[i].Owed, g.book.changed = false, true
	}
	return errors.Join(errs...)
}
