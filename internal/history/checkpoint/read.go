package checkpoint

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// batch is the files of one folder that have to be read.
type batch struct {
	place
	files []*node
}

// reader is the second half of a snapshot. It stores what the scan found changed.
type reader struct {
	*scan
	store    *blobs.Store
	progress *Progress
	// gitMoved means that a git folder changed after it was scanned, so its refs and objects may not match.
	gitMoved atomic.Bool
}

// fit leaves out the largest files until the rest are within the limits, and returns their size.
func (r *reader) fit(limits [2]int64) (total int64) {
	var files [2][]*node
	for _, b := range r.batches {
		files[b.budget()] = append(files[b.budget()], b.files...)
	}
	for budget, nodes := range files {
		room := limits[budget] - r.held[budget].Load()
		slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.Size, b.Size) })
		for _, n := range nodes {
			// Small files always fit, so that no amount of data pushes out a source file or a ref.
			if room -= n.Size; room < 0 && n.Size > smallFile {
				n.tooLarge()
			} else {
				total += n.Size
			}
		}
	}
	return total
}

func (r *reader) run(limits [2]int64) error {
	r.progress.total.Add(r.fit(limits))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, b := range r.batches {
		for files := range slices.Chunk(b.files, 256) {
			group.Go(func() error { return r.readAll(b.place, files) })
		}
	}
	return group.Wait()
}

func (r *reader) readAll(at place, files []*node) error {
	dir, dirErr := at.top.dir.Descend(at.path)
	if dirErr == nil {
		defer dir.Close()
	}
	for _, n := range files {
		if !n.Kind.Held() {
			continue
		}
		seen, err := n.stamp, dirErr
		if err == nil {
			err = r.read(dir, n)
		}
		if at.zone != inFiles && (errors.Is(err, fs.ErrNotExist) || n.stamp != seen) {
			r.gitMoved.Store(true)
		}
		var fatal storeError
		if errors.As(err, &fatal) {
			return fatal.error
		} else if err != nil {
			if err := r.failed(n, path.Join(at.path, n.Name), err); err != nil {
				return err
			}
		}
		n.stamp = n.stamp.settled(r.began)
	}
	return nil
}

// storeError is a failure that is not the file's, and so ends the snapshot.
type storeError struct{ error }

func (r *reader) put(data []byte) (blobs.ID, error) {
	id, err := r.store.Put(data)
	if err = cmp.Or(err, r.ctx.Err()); err != nil {
		return id, storeError{err}
	}
	r.progress.done.Add(int64(len(data)))
	return id, nil
}

func (r *reader) read(dir nofollow.Dir, n *node) error {
	if n.Kind == Link {
		target, err := dir.Readlink(n.Name)
		if err == nil {
			n.Size = int64(len(target))
			n.ID, err = r.put(target)
		}
		return err
	}
	var stat unix.Stat_t
	file, err := dir.Read(n.Name, &stat)
	if err != nil {
		return err
	}
	defer file.Close()
	// The stamp is from before the content, so a write in between makes the next scan read again.
	n.stamp = stampOf(&stat)
	if stat.Size > max(n.Size, MaxFileSize) {
		n.tooLarge()
		return nil
	}
	n.Content, err = blobs.Split(io.LimitReader(file, stat.Size), r.put)
	return err
}

// seal stores the listings that changed, and reports whether that of n may have.
func (r *reader) seal(n *node, dir string, skip func(dir string, n *node)) (changed bool, err error) {
	for i := range n.children {
		child := &n.children[i]
		switch child.Kind {
		case Folder:
			if changed, err = r.seal(child, path.Join(dir, child.Name), skip); err != nil {
				return false, err
			}
			n.stale = n.stale || changed
		case TooLarge, Unreadable:
			skip(dir, child)
		}
		n.stale = n.stale || child.stale
	}
	if !n.stale && (r.has == nil || r.has(n.Entry)) {
		return false, nil
	}
	var listing []byte
	for i := range n.children {
		if n.children[i].Kind != Absent {
			listing = n.children[i].appendTo(listing)
		}
	}
	r.touched.Store(true)
	n.ID, err = r.store.Put(listing)
	return true, err
}
