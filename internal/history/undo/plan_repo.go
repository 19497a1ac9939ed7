package undo

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// repoPlan is the part of a repository's changes that can be undone.
type repoPlan struct {
	checkpoint.Repo
	// keepsCheckout means that HEAD and the index stay.
	keepsCheckout bool
}

func (plan *Plan) note(format string, args ...any) {
	plan.Notes = append(plan.Notes, ui.OneLine(fmt.Sprintf(format, args...)))
}

func (plan *Plan) addRepo(store *checkpoint.Store, r *repoPlan) error {
	elsewhere, err := store.CheckedOutElsewhere(r.Repo)
	if err != nil {
		return err
	}
	oldHead, _ := store.Text(r.Old, r.Own("HEAD"))
	newHead, _ := store.Text(r.New, r.Own("HEAD"))
	if r.Damaged {
		plan.step("repair", ui.OneLine(r.Path))
	}
	if where := elsewhere[strings.TrimPrefix(oldHead, "ref: ")]; r.Reftable && len(elsewhere) > 0 {
		r.Reftable, r.keepsCheckout = false, true
		plan.note("refs%s stay as they are, since other worktrees share their reftable", r.Where())
	} else if r.Reftable {
		plan.step("revert", "all refs"+r.Where())
	} else if where != "" && newHead != "" && newHead != oldHead {
		r.keepsCheckout = true
		plan.note("cannot switch back to %s, which %s has checked out", checkpoint.ShortValue(oldHead), where)
	}
	plan.addRefs(r, oldHead, newHead)
	if r.keepsCheckout || r.Damaged {
		return nil
	}
	return plan.addState(store, r)
}

func (plan *Plan) addRefs(r *repoPlan, oldHead, newHead string) {
	all := r.Refs
	// Any other new branch may be the finished work of another checkout.
	inTheWay := func(ref checkpoint.Ref) bool {
		return !r.keepsCheckout && ("ref: "+ref.Name == oldHead || "ref: "+ref.Name == newHead) || slices.ContainsFunc(all, func(old checkpoint.Ref) bool {
			return old.New == "" && (checkpoint.Within(old.Name, ref.Name) || checkpoint.Within(ref.Name, old.Name))
		})
	}
	r.Refs = nil
	var stay []string
	for _, ref := range all {
		name, old, now := ref.Title()+r.Where(), checkpoint.ShortValue(ref.Old), checkpoint.ShortValue(ref.New)
		switch {
		case ref.Elsewhere != "":
			plan.note("%s stays, since %s has it checked out", name, ref.Elsewhere)
			continue
		case ref.Name == "HEAD" && (r.keepsCheckout || ref.Old == ""):
			continue
		case ref.Name == "HEAD" && r.Reftable: // the file is only a stub
		case ref.Name == "HEAD":
			plan.step("switch", "to "+old+r.Where())
		case ref.Old == "" && !inTheWay(ref):
			stay = append(stay, name)
			continue
		case ref.Old == "":
			plan.step("remove", name+" ("+now+")")
		case ref.New == "":
			plan.step("restore", name+" ("+old+")")
		default:
			plan.step("move", fmt.Sprintf("%s from %s back to %s", name, now, old))
		}
		r.Refs = append(r.Refs, ref)
	}
	if len(stay) > 0 {
		plan.note("new, and stays: %s", ui.List(stay, ui.ListLength))
	}
}

// addState covers what is staged, and a merge or the like that is under way.
func (plan *Plan) addState(store *checkpoint.Store, r *repoPlan) error {
	config, _ := store.Text(r.Old, "config")
	for _, name := range checkpoint.StateFiles[1:] {
		var content [2][]byte
		for i, gitDir := range []checkpoint.Entry{r.Old, r.New} {
			entry, err := store.Lookup(gitDir, r.Own(name))
			if err == nil {
				content[i], err = store.Bytes(entry)
			}
			if err != nil {
				return err
			}
		}
		if name == "index" && !bytes.Equal(staged(content[0], config), staged(content[1], config)) {
			plan.step("revert", "what is staged"+r.Where())
		} else if name != "index" && !bytes.Equal(content[0], content[1]) {
			plan.step("revert", "git's "+name+r.Where())
		}
	}
	for _, name := range []string{"rebase-merge", "rebase-apply"} {
		if entry, _ := store.Lookup(r.New, r.Own(name)); entry.Kind == checkpoint.Folder {
			plan.note("a rebase is unfinished%s; afterwards, end it with `git rebase --quit`", r.Where())
		}
	}
	return nil
}
