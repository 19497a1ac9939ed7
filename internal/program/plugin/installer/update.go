package installer

import (
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/origin"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Status is what an update found or did.
type Status string

// The statuses.
const (
	UpToDate  Status = "up-to-date"
	Pinned    Status = "pinned"
	Available Status = "available"
	Updated   Status = "updated"
	Skipped   Status = "skipped"
	Failed    Status = "failed"
)

// Update is the outcome for one plugin. What is new is set if it is available or updated.
type Update struct {
	ID          string          `json:"id"`
	Status      Status          `json:"status"`
	Version     string          `json:"version"`
	NewVersion  string          `json:"new_version,omitempty"`
	NewCommit   string          `json:"new_commit,omitempty"`
	NewDigest   string          `json:"new_tree_sha256,omitempty"`
	Changes     []store.Change  `json:"changes,omitempty"`
	NeedsConfig string          `json:"needs_config,omitempty"`
	Error       *provider.Error `json:"error,omitempty"`
}

// UpdateAll carries on past a plugin that fails, and skips those that are not from git.
func (i Installer) UpdateAll(ctx context.Context, checkOnly bool) ([]Update, error) {
	plugins, err := i.Store.List(ctx)
	updates := []Update{}
	for _, p := range plugins {
		u, err := Update{ID: p.ID, Status: Skipped, Version: p.Receipt.Version}, error(nil)
		if p.Receipt.Source.Type == origin.Git || p.Receipt.ID == "" {
			u, err = i.update(ctx, p, "", checkOnly)
		}
		if isCancelled(err) {
			return updates, err
		} else if err != nil {
			u.Status, u.Error = Failed, provider.Classify(err)
		}
		updates = append(updates, u)
	}
	return updates, err
}

// Update fetches a plugin again from its repository, at ref if that is not empty.
func (i Installer) Update(ctx context.Context, id, ref string, checkOnly bool) (Update, error) {
	p, err := i.Store.Load(ctx, id)
	if p.Receipt.ID == "" { // one with a receipt can be mended
		return Update{}, i.explainMissing(id, err)
	}
	return i.update(ctx, p, ref, checkOnly)
}

func (i Installer) update(ctx context.Context, p store.Plugin, ref string, checkOnly bool) (Update, error) {
	old := p.Receipt
	u, source := Update{ID: p.ID, Status: UpToDate, Version: old.Version}, old.Source
	switch {
	case old.ID == "":
		return u, p.Err
	case source.Type != origin.Git:
		return u, &provider.Error{
			Code: provider.CodeInstall, Message: fmt.Sprintf("the plugin %s is from the folder %s, and only one from git can be updated", p.ID, source),
			Suggestion: "install it again with --force",
		}
	case ref != "":
		source.Ref = ref
	case old.Trust == store.Pinned:
		u.Status = Pinned
		return u, nil
	}
	o, err := i.read(ctx, source, "")
	if err != nil {
		return u, err
	} else if o.receipt.ID != p.ID {
		return u, &provider.Error{
			Code: provider.CodeInstall, Message: fmt.Sprintf("%s now has the id %s, and an update cannot change the id %s", source, o.receipt.ID, p.ID),
			Suggestion: "install it as another plugin, if you expected that",
		}
	} else if o.receipt.TreeSHA256 == old.TreeSHA256 && source.Ref == old.Source.Ref && p.Check() == nil {
		return u, nil
	}
	u.Status, u.Changes = Available, o.receipt.Consented.Since(old.Consented)
	u.NewVersion, u.NewCommit, u.NewDigest = o.receipt.Version, o.receipt.Source.Commit, o.receipt.TreeSHA256
	if checkOnly {
		return u, nil
	}
	done, err := i.put(ctx, o, store.Slot{ID: p.ID, Installed: true, Receipt: old}, true)
	u.Status, u.NeedsConfig = Updated, done.NeedsConfig
	return u, err
}
