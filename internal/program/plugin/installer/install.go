package installer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/origin"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Request is a source as the user gave it.
type Request struct {
	Source, Ref, Subdir, SHA256 string
	Link, Force, NoVerify       bool
}

// Installed is the outcome of an install.
type Installed struct {
	store.Receipt
	// Verified says that it has answered a handshake. NeedsConfig, unless empty, says which setting kept it from that.
	Verified    bool   `json:"verified"`
	NeedsConfig string `json:"needs_config,omitempty"`
	// RemovedSecrets were stored for a plugin of this id from another source.
	RemovedSecrets []string `json:"removed_secrets,omitempty"`
}

// Install reads a plugin, asks for consent, puts it in place and starts it once.
func (i Installer) Install(ctx context.Context, r Request) (Installed, error) {
	source, err := r.source()
	if err != nil {
		return Installed{}, err
	}
	o, err := i.read(ctx, source, r.SHA256)
	if err != nil {
		return Installed{}, err
	}
	id := o.receipt.ID
	if i.Registry.IsBuiltIn(id) {
		return Installed{}, &provider.Error{Code: provider.CodeConflict, Message: id + " is a built-in provider, which no plugin can replace", Suggestion: "use the built-in, or change the id in the manifest"}
	}
	slot, err := i.Store.Slot(ctx, id)
	if err != nil {
		return Installed{}, err
	} else if slot.Installed && !r.Force {
		return Installed{}, &provider.Error{
			Code: provider.CodeConflict, Message: "the plugin " + id + " is installed already", Suggestion: "add --force to replace it, or use `agentbox provider update` for one from git",
		}
	}
	return i.put(ctx, o, slot, !r.NoVerify)
}

func (r Request) source() (origin.Source, error) {
	source, err := origin.Parse(r.Source, r.Ref, r.Subdir)
	switch {
	case err != nil:
	case r.SHA256 != "" && !origin.IsHex(r.SHA256, 64):
		err = provider.Invalid("--sha256 is not a digest", "give its 64 hexadecimal digits")
	case r.Link && (source.Type != origin.Local || r.SHA256 != ""):
		err = provider.Invalid("--link is for a folder that may change", "use it without a git source or --sha256")
	case r.Link:
		source.Type = origin.Link
	}
	return source, err
}

// put is the part that install and update share.
func (i Installer) put(ctx context.Context, o offer, slot store.Slot, verify bool) (done Installed, err error) {
	done.Receipt = o.receipt
	if done.RemovedSecrets, err = i.othersSecrets(o, slot); err != nil {
		return done, err
	}
	if !i.Unattended {
		fmt.Fprint(i.Streams.Err, screen(o, slot, done.RemovedSecrets))
	}
	if err := i.consent(ctx, o.receipt); err != nil {
		return done, err
	}
	// The question may have been open for long.
	if done.RemovedSecrets, err = i.othersSecrets(o, slot); err != nil {
		return done, err
	}
	// The secrets are withheld at first and removed last, so that a plugin which cannot start costs none.
	release := store.Release{Files: o.files, Receipt: o.receipt, BeforeCommit: func() (err error) {
		for _, key := range done.RemovedSecrets {
			err = cmp.Or(err, i.Registry.ForgetOption(slot.ID, key))
		}
		return err
	}}
	if verify {
		release.Try = func(p store.Plugin) error {
			err := p.Check()
			if err == nil {
				err = i.Registry.Handshake(ctx, p.Definition(), done.RemovedSecrets)
			}
			return done.judge(cmp.Or(ctx.Err(), err), slot)
		}
	}
	err = i.Store.Put(ctx, slot, release)
	return done, err
}

// othersSecrets names the secrets that were stored for a plugin from another, or an unknown, source.
func (i Installer) othersSecrets(o offer, slot store.Slot) ([]string, error) {
	if o.receipt.Source.SamePlace(slot.Receipt.Source) {
		return nil, nil
	}
	var declared []string
	for key, field := range slot.Receipt.Consented.Fields {
		if field.Secret {
			declared = append(declared, key)
		}
	}
	return i.Registry.StoredSecrets(slot.ID, declared)
}

func (i Installer) consent(ctx context.Context, r store.Receipt) error {
	switch {
	case r.Trust == store.Linked && !i.Yes:
		return refusal("a linked plugin runs whatever its folder holds, unchecked", "add --yes to accept that")
	case r.Trust == store.Unpinned && !i.AllowUnpinned && (i.Yes || !i.canAsk()):
		return refusal(r.Source.String()+" is not pinned, so --yes alone does not accept it",
			"pin it with --ref "+r.Source.Commit+", add --allow-unpinned, or answer the question on a terminal")
	}
	return i.confirm(ctx, "installing "+r.ID, "Install "+r.ID+" and run it?")
}

// judge takes the handshake's outcome. A plugin that only lacks a setting stays, since it must be installed to get one.
func (done *Installed) judge(err error, replaced store.Slot) error {
	if done.Verified = err == nil; err == nil || isCancelled(err) {
		return err
	}
	cause := provider.Classify(err)
	switch cause.Code {
	case provider.CodeConfig, provider.CodeAuth, provider.CodeCredentials:
		done.NeedsConfig = cause.Error()
		return nil
	}
	outcome := "it was not installed"
	if replaced.Installed {
		outcome = "the earlier files and data/ are back in place"
	}
	return &provider.Error{
		Code: provider.CodeInstall, Message: fmt.Sprintf("%s %s did not start, so %s: %s", done.ID, ui.OneLine(done.Version), outcome, cause.Message),
		Suggestion: "install what its command needs, try another version, or tell its author", Cause: err,
	}
}
