package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/epp"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/origin"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Plugin is an installed plugin.
type Plugin struct {
	ID string
	// Root holds its files: the source folder, for a link. Data is its data/.
	Root, Data string
	Receipt    Receipt
	Manifest   *manifest.Manifest
	// Err says why it cannot be used. Manifest is then nil, and Receipt may be empty.
	Err error

	store       Store
	manifestSum string
	// locked is set while the command that installs it holds the store's lock.
	locked bool
}

func (s Store) load(id string) Plugin {
	p := Plugin{ID: id, Root: s.path(id), Data: s.path(id, tree.DataName), store: s}
	var err error
	if p.Receipt, err = readReceipt(s.path(id, tree.ReceiptName), id); err != nil {
		p.Err = p.fault(provider.CodeIntegrity, "has no usable receipt: %v", err)
		return p
	}
	if p.IsLink() {
		p.Root = p.Receipt.Source.Path
	}
	read, raw, err := manifest.Load(p.Root)
	switch {
	case err != nil:
		cause := provider.Classify(provider.WithCode(provider.CodeManifest, err))
		p.Err = p.fault(cause.Code, "cannot be loaded: %s", cause.Message)
	case read.Provider.ID != id:
		p.Err = p.fault(provider.CodeIntegrity, "now has a manifest with the id %q", read.Provider.ID)
	default:
		p.Manifest, p.manifestSum = read, tree.Sum(raw)
	}
	return p
}

// IsLink reports whether it runs from its source folder, with no digest.
func (p Plugin) IsLink() bool {
	return p.Receipt.Trust == Linked && p.Receipt.Source.Type == origin.Link
}

// Definition describes it to the registry. Every start of its process passes Check first.
func (p Plugin) Definition() provider.Definition {
	d := provider.Definition{ID: p.ID, Name: p.ID, Version: p.Receipt.Version, Kind: provider.Plugin}
	if p.Manifest != nil {
		d = p.Manifest.Definition()
	}
	d.Trust, d.Open = string(p.Receipt.Trust), p.open
	return d
}

func (p Plugin) open(ctx context.Context, host provider.Host) (opened provider.Provider, err error) {
	if p.Err != nil {
		return nil, p.Err
	}
	start := func() error {
		opened, err = epp.Open(ctx, epp.Plugin{Manifest: p.Manifest, Root: p.Root, DataDir: p.Data, Verify: p.Check}, host)
		return err
	}
	if p.locked {
		err = start()
	} else {
		// No update comes between the check and the start.
		err = p.store.reading(ctx, start)
	}
	return opened, err
}

// Check compares the files with the receipt's digest. A link may change, but may not ask for more than was consented to.
func (p Plugin) Check() error {
	if p.Err != nil {
		return p.Err
	}
	now, err := readReceipt(p.store.path(p.ID, tree.ReceiptName), p.ID)
	if err != nil || now.TreeSHA256 != p.Receipt.TreeSHA256 || !now.Source.SamePlace(p.Receipt.Source) {
		return &provider.Error{
			Code: provider.CodeIntegrity, Message: "the plugin " + p.ID + " was updated or removed after this command began", Suggestion: "start the command or server again",
		}
	}
	if p.IsLink() {
		if more := ConsentTo(p.Manifest).Beyond(p.Receipt.Consented); len(more) > 0 {
			return p.fault(provider.CodeTrust, "asks for more than you consented to (%s)", strings.Join(more, ", "))
		}
		return nil
	}
	files, err := tree.FromInstalled(p.Root)
	if err != nil {
		return p.fault(provider.CodeIntegrity, "has changed since it was installed: %v", err)
	}
	if digest := files.Digest(); digest != p.Receipt.TreeSHA256 || p.manifestSum != tree.Sum(files[manifest.FileName].Content) {
		return p.fault(provider.CodeIntegrity, "has changed since it was installed: the digest of %s is %.12s, not %.12s", p.Root, digest, p.Receipt.TreeSHA256)
	}
	return nil
}

func (p Plugin) fault(code provider.Code, format string, args ...any) error {
	next := "install it again with `agentbox provider install --force SOURCE`, which keeps its data"
	if p.IsLink() {
		next = "look at " + p.Receipt.Source.Path + ", and if it is right run `agentbox provider install --link --force --yes` on it"
	}
	return &provider.Error{Code: code, Message: "the plugin " + p.ID + " " + fmt.Sprintf(format, args...), Suggestion: next}
}
