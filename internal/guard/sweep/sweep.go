package sweep

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// maxBatchSize bounds the content that is in memory at once.
const maxBatchSize = 32 << 20

// adopt takes the chosen files into the baseline as they are.
func (g *Guard) adopt(found *scan, chosen func(path string) bool) error {
	for path, seen := range found.files {
		stamp := statcache.OfInfo(seen.info)
		if !chosen(path) || g.book.Baseline[path].Stamp == stamp {
			continue
		}
		var v version
		if file, err := g.read(path); err == nil {
			if v, err = g.book.keep(file); err != nil {
				return err
			}
		}
		v.Stamp = stamp
		g.book.set(path, v)
	}
	return nil
}

// sweepAll scans again after taking in a link, whose target the first scan has left out.
func (g *Guard) sweepAll(ctx context.Context) error {
	g.book.makeRoom()
	owed := g.repay()
	for range maxLinks {
		found := g.scan(thorough)
		if _, err := g.sweep(ctx, found); err != nil {
			return err
		}
		if !found.tookInLink {
			break
		}
	}
	return errors.Join(owed, g.endDiversion())
}

type suspect struct {
	file nofollow.File
	verdict
}

// sweep sets aside what the scan found to be new, and returns the paths.
func (g *Guard) sweep(ctx context.Context, found *scan) (swept []string, err error) {
	errs := []error{g.adopt(found, g.isCovered)}
	suspects, size := map[string]suspect{}, 0
	settle := func() {
		paths, err := g.settle(ctx, found, suspects)
		swept, errs, size = append(swept, paths...), append(errs, err), 0
		clear(suspects)
	}
	for path, seen := range found.files {
		base := g.book.Baseline[path]
		if base.Stamp == statcache.OfInfo(seen.info) || found.depth == urgentOnly && !seen.role.urgent() {
			continue
		}
		switch file, err := g.read(path); {
		case nofollow.IsGone(err) || err == nil && base.is(file):
		case err != nil:
			swept, errs = append(swept, path), append(errs, g.moveAside(path, seen.role))
		default:
			if v := found.judge(ctx, path, file); !v.harmless {
				suspects[path] = suspect{file, v}
				if size += len(file.Data); size > maxBatchSize {
					settle()
				}
			}
		}
	}
	settle()
	return swept, errors.Join(errs...)
}

// settle stores the suspects that no commit of the host's vouches for, and only then replaces them.
func (g *Guard) settle(ctx context.Context, found *scan, suspects map[string]suspect) (swept []string, err error) {
	files := map[string]nofollow.File{}
	for path, s := range suspects {
		files[path] = s.file
	}
	if found.depth == urgentOnly { // a sandbox can make the search slow, and must not hold the watcher up with that
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	vouched := g.history.Vouch(ctx, files)
	if len(suspects) > 0 {
		g.book.makeRoom()
	}
	var findings []Finding
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(suspects)) {
		s, r := suspects[path], found.files[path].role
		switch finding, err := g.store(path, r, s); {
		case vouched[path] && err == nil:
			g.book.set(path, finding.New)
			found.tookInLink = found.tookInLink || s.file.IsLink()
		case err != nil: // a sandbox can fill the disk, but a rename needs no room
			swept, errs = append(swept, path), append(errs, err, g.moveAside(path, r))
		default:
			finding.Routine = g.keepRoutine(path, s.file)
			findings = append(findings, g.book.add(finding))
		}
	}
	if len(findings) > 0 {
		errs = append(errs, g.book.save())
	}
	for _, finding := range findings {
		swept, errs = append(swept, finding.Path), append(errs, g.restore(finding))
	}
	return swept, errors.Join(errs...)
}

func (g *Guard) store(path string, r role, s suspect) (finding Finding, err error) {
	finding = Finding{Path: path, Role: r, Restored: g.book.Baseline[path], Settings: s.settings}
	if finding.New, err = g.book.keep(s.file); err == nil && s.safe != nil {
		finding.Restored, err = g.book.keep(nofollow.File{Mode: s.file.Mode, Data: s.safe})
	}
	return finding, err
}

func (g *Guard) restore(f Finding) error {
	g.allow(filepath.Dir(f.Path), 0o700)
	var err error
	if f.Restored.Digest != "" {
		if err = g.put(f.Path, f.Restored); isFull(err) {
			return g.restoreOnFullDisk(f)
		}
	} else {
		err = g.area(f.Path).Remove(f.Path)
	}
	if errors.Is(err, fs.ErrNotExist) { // the sandbox was faster
		err = nil
	}
	if f.New.Mode&fs.ModeSymlink != 0 && f.Restored.Digest == "" { // it may have replaced a folder
		for path, earlier := range g.book.Baseline {
			if strings.HasPrefix(path, f.Path+"/") && earlier.Digest != "" {
				err = errors.Join(err, g.put(path, earlier))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s changed while a sandbox ran and cannot be set aside: %w; check and remove it before you use the project on the host", f.Path, err)
	}
	return nil
}

func (g *Guard) put(path string, v version) error {
	file, err := g.book.file(v)
	if err != nil {
		return err
	}
	return g.area(path).Write(path, file)
}

// moveAside renames what cannot be stored, to a name that no tool looks for.
func (g *Guard) moveAside(path string, r role) error {
	area := string(g.area(path))
	finding := Finding{Path: path, Role: r, Restored: g.book.Baseline[path], MovedTo: filepath.Join(area, "agentbox-set-aside-"+rand.Text()[:8])}
	g.allow(filepath.Dir(path), 0o700)
	if err := g.area(path).Rename(path, finding.MovedTo); nofollow.IsGone(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s changed while a sandbox ran and cannot be set aside: %w; check and remove it", path, err)
	}
	return g.restore(g.book.add(finding))
}

// add lists a finding, in place of an earlier one with the same content.
func (b *book) add(finding Finding) Finding {
	finding.Time = time.Now()
	b.Aside = append(slices.DeleteFunc(b.Aside, finding.same), finding)
	b.changed = true
	return finding
}
