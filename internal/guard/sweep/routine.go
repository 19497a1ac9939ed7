package sweep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

// An agent saves its local settings, such as the commands that it may run, in
// the project. Sandboxes get a copy of such a file, mounted over the host's.

// placeholder is the mount point where the host has no such file: valid settings that no tool writes this way.
const placeholder = "{ }\n"

func (g *Guard) routineCopy(name string) string {
	return filepath.Join(g.state.RoutineCopies(), fmt.Sprintf("%.16s", digestOf([]byte(name))))
}

func (g *Guard) isPlaceholder(path string, file nofollow.File) bool {
	return string(file.Data) == placeholder && hostpath.Exists(g.routineCopy(strings.TrimPrefix(path, g.root+"/")))
}

// keepRoutine makes the first routine write, which had no cover yet, the sandboxes' copy.
func (g *Guard) keepRoutine(path string, file nofollow.File) bool {
	name := strings.TrimPrefix(path, g.root+"/")
	if !slices.Contains(g.book.Scope.Routine, name) || file.IsLink() || g.book.Baseline[path].Digest != "" || hostpath.Exists(g.routineCopy(name)) {
		return false
	}
	return writeInPlace(g.routineCopy(name), file.Data) == nil
}

func writeInPlace(path string, data []byte) error {
	_ = os.Chmod(path, 0o644) // a sandbox may have changed it
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o644))
}

// coverRoutineFiles returns the covers. A file that gets none is still swept.
func (g *Guard) coverRoutineFiles(ctx context.Context) (mounts []remount.Mount) {
	for _, name := range g.book.Scope.Routine {
		path, private := filepath.Join(g.root, name), g.routineCopy(name)
		if !hostpath.Exists(path) && !hostpath.Exists(private) {
			continue
		}
		// Git loses changes to a tracked file under a cover.
		if tracked, err := hostgit.Tracked(ctx, g.state, g.root, name); err != nil || tracked[name] != "" {
			continue
		}
		host, err := g.read(path)
		if nofollow.IsGone(err) {
			g.excludeFromGit(name)
			err = g.area(path).Write(path, nofollow.File{Mode: 0o644, Data: []byte(placeholder)})
		} else if err == nil && host.IsLink() {
			continue
		} else if err == nil && !g.isPlaceholder(path, host) {
			err = followHost(private, host.Data)
		}
		if err != nil {
			log.Print(err)
			continue
		}
		mounts = append(mounts, remount.Mount{Source: private, Target: path})
	}
	return mounts
}

// followHost brings the host's changes into the sandboxes' copy.
func followHost(private string, host []byte) error {
	base, err := os.ReadFile(private + ".base")
	if err == nil && bytes.Equal(base, host) {
		return nil
	}
	merged := host
	var was, ours, theirs any
	own, _ := textfile.ReadFile(private)
	if !bytes.Equal(own, base) && json.Unmarshal(own, &ours) == nil && json.Unmarshal(textfile.Decode(host), &theirs) == nil {
		_ = json.Unmarshal(textfile.Decode(base), &was) // there is none at first
		if merged, err = json.MarshalIndent(merge(was, ours, theirs), "", "  "); err != nil {
			return err
		}
	}
	return errors.Join(writeInPlace(private, merged), writeInPlace(private+".base", host))
}

// merge joins two edits of a JSON value. Where they collide, the host's wins.
func merge(base, sandbox, host any) any {
	if reflect.DeepEqual(base, host) {
		return sandbox
	}
	switch host := host.(type) {
	case map[string]any:
		was, _ := base.(map[string]any)
		ours, _ := sandbox.(map[string]any)
		merged := map[string]any{}
		for _, object := range []map[string]any{ours, host} {
			for key := range object {
				if value := merge(was[key], ours[key], host[key]); value != nil {
					merged[key] = value
				}
			}
		}
		return merged
	case []any:
		was, _ := base.([]any)
		ours, _ := sandbox.([]any)
		known := slices.Concat(was, host)
		return slices.Concat(host, slices.DeleteFunc(ours, func(item any) bool {
			return slices.ContainsFunc(known, func(other any) bool { return reflect.DeepEqual(item, other) })
		}))
	}
	return host
}

// excludeFromGit keeps a placeholder out of `git status`, on the host and inside.
func (g *Guard) excludeFromGit(name string) {
	repo, found := hostgit.Find(g.root)
	if !found {
		return
	}
	path, line := filepath.Join(repo.Common, "info", "exclude"), "**/"+name+"\n"
	area := g.area(path)
	if area == "" && repo.Top != g.root { // the project is a folder of a checkout
		area = nofollow.Folder(repo.Common)
	}
	exclude, err := area.Read(path, textfile.MaxSize)
	if area == "" || err != nil && !nofollow.IsGone(err) || exclude.IsLink() || bytes.Contains(exclude.Data, []byte(line)) {
		return
	}
	if err := area.Write(path, nofollow.File{Mode: 0o644, Data: slices.Concat(exclude.Data, []byte("\n"+line))}); err != nil {
		log.Print(err)
	}
}

func (g *Guard) removePlaceholders() {
	for _, name := range g.book.Scope.Routine {
		path := filepath.Join(g.root, name)
		if file, err := g.read(path); err == nil && g.isPlaceholder(path, file) {
			_ = g.area(path).Remove(path) // it is harmless where it stays
		}
	}
}
