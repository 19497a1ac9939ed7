package image

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Ledger records which images this user built, and what uses them. The engine
// cannot say: images carry no owner, so that users share them.
type Ledger state.Dir

func (l Ledger) built(id string) string { return state.Dir(l).Path("images", "built", id) }

// Built reports whether this user built the image.
func (l Ledger) Built(id string) bool {
	_, err := os.Stat(l.built(id))
	return err == nil
}

// Forget drops the record of an image that is gone.
func (l Ledger) Forget(id string) error { return os.Remove(l.built(id)) }

// NoteBuilt lets prune remove an image once it is superseded.
func (l Ledger) NoteBuilt(ctx context.Context, e *engine.Engine, tag string) error {
	id, err := e.ImageID(ctx, tag)
	if err != nil {
		return err
	}
	return statefile.WriteChanged(l.built(id), "")
}

// Use names the record of the images that one thing runs in.
type Use string

// ProjectUse is the Use of one of a project's services.
func ProjectUse(dir state.ProjectDir, service string) Use { return Use(dir.Path("images", service)) }

// TemplateUse is the Use of a template.
func TemplateUse(st state.Dir, name string) Use { return Use(st.Path("images", "templates", name)) }

// note replaces what was used before.
func (u Use) note(r Recipe) error {
	if u == "" {
		return nil
	}
	tags := r.Tag
	if r.base != nil {
		tags += "\n" + r.base.Tag
	}
	return statefile.WriteChanged(string(u), tags)
}

// InUse returns the tags that the templates and these projects last ran in.
func (l Ledger) InUse(projects []state.ProjectDir) map[string]bool {
	folders := []Use{TemplateUse(state.Dir(l), "")}
	for _, dir := range projects {
		folders = append(folders, ProjectUse(dir, ""))
	}
	used := map[string]bool{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(string(folder)) // it need never have run
		for _, entry := range entries {
			tags, _ := os.ReadFile(filepath.Join(string(folder), entry.Name()))
			for _, tag := range strings.Fields(string(tags)) {
				used[tag] = true
			}
		}
	}
	return used
}
