package installer

import (
	"context"
	"errors"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Uninstalled is the outcome of an uninstall.
type Uninstalled struct {
	ID           string `json:"id"`
	Purged       bool   `json:"purged"`
	DefaultReset bool   `json:"default_reset"`
}

// Uninstall removes a plugin. To purge also deletes its data and settings, even if it is uninstalled already.
func (i Installer) Uninstall(ctx context.Context, id string, purge bool) (Uninstalled, error) {
	done := Uninstalled{ID: id, Purged: purge}
	slot, err := i.Store.Slot(ctx, id)
	if err != nil {
		return done, err
	}
	if leftOver := slot.HasData || slot.Receipt.ID != ""; !slot.Installed && (!purge || !leftOver) {
		return done, i.explainMissing(id, store.NotInstalled(id))
	}
	question, remove := "Uninstall "+id+", and keep its data and settings?", i.Store.Remove
	if purge {
		question, remove = "Uninstall "+id+", and delete its data and settings for good?", i.Store.Purge
	}
	if err := i.confirm(ctx, "uninstalling "+id, question); err != nil {
		return done, err
	}
	// The settings go first, so that a kill never leaves a default that names no provider.
	err = remove(ctx, slot, func() (err error) {
		if i.Registry.IsBuiltIn(id) { // a later agentbox has taken the id, and the settings with it
			return nil
		}
		if done.DefaultReset, err = i.Registry.UnsetDefault(id); err == nil && purge {
			err = i.Registry.ForgetOptions(id)
		}
		return err
	})
	return done, err
}

func (i Installer) explainMissing(id string, err error) error {
	if errors.Is(err, store.ErrNotInstalled) && i.Registry.IsBuiltIn(id) {
		return provider.Invalid(id+" is built into agentbox, and is not a plugin", "name a plugin from `agentbox provider list`")
	}
	return err
}
