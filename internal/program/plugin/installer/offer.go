package installer

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/origin"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// offer is a plugin that has been read from its source, once. These very bytes are shown, and then installed.
type offer struct {
	files    tree.Tree
	manifest *manifest.Manifest
	receipt  store.Receipt
}

// read takes a plugin from its source. A digest, unless empty, pins it.
func (i Installer) read(ctx context.Context, source origin.Source, digest string) (o offer, err error) {
	trust := store.Local
	switch source.Type {
	case origin.Link:
		return i.link(source)
	case origin.Git:
		trust = store.Unpinned
		o.files, err = i.fetch(ctx, &source)
	default:
		o.files, err = source.Read()
	}
	if err != nil {
		return o, err
	}
	if digest != "" && !strings.EqualFold(digest, o.files.Digest()) {
		return o, &provider.Error{
			Code: provider.CodeIntegrity, Message: fmt.Sprintf("the digest of %s is %s, not %s", source, o.files.Digest(), digest),
			Suggestion: "these are not the files that you expected: check the source, the ref and --sha256",
		}
	} else if digest != "" || source.IsPinned() {
		trust = store.Pinned
	}
	file, found := o.files[manifest.FileName]
	if !found {
		return o, &provider.Error{
			Code: provider.CodeManifest, Message: fmt.Sprintf("%s has no %s", source, manifest.FileName), Suggestion: "name the folder that holds it, with --subdir for a repository",
		}
	}
	if o.manifest, err = manifest.Parse(file.Content); err == nil {
		o.receipt = store.NewReceipt(o.manifest, file.Content, o.files, source, trust)
	}
	return o, err
}

func (i Installer) link(source origin.Source) (offer, error) {
	if hostpath.Contains(hostpath.RealPath(i.Store.Dir()), source.Path) {
		return offer{}, provider.Invalid(source.Path+" is in the store, which replaces it", "copy it elsewhere, and link that")
	}
	m, raw, err := manifest.Load(source.Path)
	if err != nil {
		return offer{}, err
	}
	return offer{manifest: m, receipt: store.NewReceipt(m, raw, nil, source, store.Linked)}, nil
}

func (i Installer) fetch(ctx context.Context, source *origin.Source) (files tree.Tree, err error) {
	remote, err := source.Remote(i.AllowInsecure)
	if err != nil {
		return nil, err
	}
	if !i.Unattended {
		i.Streams.Notice("fetching %s", ui.OneLine(source.String()))
	}
	err = i.Store.WithScratch(ctx, func(dir string) error {
		files, err = source.Fetch(ctx, remote, dir)
		return err
	})
	return files, err
}
