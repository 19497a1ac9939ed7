package trust

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textdiff"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Review compares a project's definition with the one that was approved last.
type Review struct {
	// Changes are the files that differ.
	Changes []Change `json:"changes"`
	// Grants say in plain words what the changes open.
	Grants []string `json:"grants"`

	definition *Definition
}

// Change is one file that differs.
type Change struct {
	Path string `json:"path"`
	// Kind is "new", "changed" or "deleted".
	Kind string `json:"kind"`
	// Diff is empty for a binary file, and for one that may hold secrets.
	Diff string `json:"diff,omitempty"`
}

// NewReview reads the files that config refers to, once: Approve approves those bytes.
func NewReview(ctx context.Context, st state.Dir, p project.Project, config project.Config) (*Review, error) {
	approved, err := storeOf(st, p).read()
	if err != nil {
		return nil, err
	}
	before, after := restore(st, p, approved), Unapproved(st, p, config)
	now, err := after.audit(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", project.ConfigDirName, err)
	}
	after.open = false
	r := &Review{definition: after, Changes: []Change{}, Grants: []string{}}
	r.compare(contents(before), contents(after), now)
	if !r.Needed() {
		return r, nil
	}
	// What was approved need not load by itself, as when init added files to a clone's. All grants are new then.
	then, err := before.audit(ctx)
	if err != nil {
		then = &audit{}
	}
	exposed, err := unmasked(ctx, before, after)
	r.Grants = append(r.Grants, slices.Concat(without(now.grants, then.grants), without(then.limits, now.limits), r.buildGrants(), exposed)...)
	return r, err
}

// restore rebuilds the approved definition from the store's copies.
func restore(st state.Dir, p project.Project, approved approval) *Definition {
	s := storeOf(st, p)
	d := &Definition{Config: project.Config{Files: map[string]project.File{}}, project: p.Main(), checkout: p, state: st, referred: map[string][]byte{}}
	for name, digest := range approved.Files {
		if data, err := os.ReadFile(s.path(digest)); err == nil {
			d.Config.Files[name] = project.File{Data: data}
		}
	}
	for path, digest := range approved.Referred {
		if d.referred[path] = nil; digest != "" {
			d.referred[path], _ = os.ReadFile(s.path(digest))
		}
	}
	return d
}

// contents returns the files that exist, by absolute path.
func contents(d *Definition) map[string][]byte {
	files := maps.Clone(d.referred)
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return data == nil })
	for name, file := range d.Config.Files {
		files[d.project.ConfigDir()+"/"+name] = file.Data
	}
	return files
}

func (r *Review) compare(before, after map[string][]byte, now *audit) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		old, existed := before[file]
		data, exists := after[file]
		_, isConfig := r.definition.configName(file)
		_, isReferred := r.definition.referred[file]
		change := Change{Path: strings.TrimPrefix(file, now.root+"/"), Kind: "changed"}
		switch {
		case !existed:
			change.Kind = "new"
		case !exists && !isConfig && !isReferred, exists && bytes.Equal(old, data):
			continue
		case !exists:
			change.Kind = "deleted"
		}
		old, data = textfile.Decode(old), textfile.Decode(data)
		// Whatever Compose or a build reads as instructions is shown, even if it is also named as data.
		if isData := now.private[file] && !isConfig && !now.composed[file]; !isData && !bytes.Contains(data, []byte{0}) {
			change.Diff = textdiff.Hunks(string(old), string(data))
		}
		r.Changes = append(r.Changes, change)
	}
}

// buildGrants names the changed files that the image's build may run.
func (r *Review) buildGrants() []string {
	var grants []string
	for _, change := range r.Changes {
		if change.Kind != "deleted" && strings.Contains(strings.ToLower(path.Base(change.Path)), "dockerfile") {
			grants = append(grants, fmt.Sprintf("the image's build runs %s as root with the host's network, past the allowlist", change.Path))
		}
	}
	return grants
}

func without(all, known []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(known, item) })
}

// Needed reports whether anything changed.
func (r *Review) Needed() bool { return len(r.Changes) > 0 }

// String is the review for people. The grants come last, where a long diff cannot push them off the screen.
func (r *Review) String() string {
	var text strings.Builder
	text.WriteString("These files define the sandbox, and are not approved:\n")
	for _, change := range r.Changes {
		fmt.Fprintf(&text, "\n%s (%s)\n", ui.OneLine(change.Path), change.Kind)
		if change.Diff == "" {
			text.WriteString("  content not shown\n")
		}
		for line := range strings.Lines(change.Diff) {
			text.WriteString("  " + ui.Printable(line))
		}
	}
	if len(r.Grants) == 0 {
		return text.String() + "\nThis grants nothing new.\n\n"
	}
	text.WriteString("\nIf you approve:\n")
	for _, grant := range r.Grants {
		fmt.Fprintf(&text, "  ! %s\n", ui.OneLine(grant))
	}
	return text.String() + "\n"
}

// Approve records the reviewed bytes, and returns them as a definition.
func (r *Review) Approve() (*Definition, error) {
	d := r.definition
	s := storeOf(d.state, d.project)
	return d, s.update(func(a *approval) error {
		for _, data := range contents(d) {
			if _, err := s.keep(data); err != nil {
				return err
			}
		}
		*a = d.digests()
		return nil
	})
}
