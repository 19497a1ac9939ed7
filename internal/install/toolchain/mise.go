// Package toolchain gives a project the tool versions that it pins, through mise, and the python preset its uv.
package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Mise is kept in the store, as agents are. Both channels put it at bin/mise.
func Mise() store.Program {
	layout := release.Layout{Executable: []string{"bin/mise"}}
	return store.Program{Name: "mise", Source: release.Source{
		NPM: &release.NPM{Package: "@jdxcode/mise", Download: "@jdxcode/mise-linux-{arch}@{version}", Layout: layout},
		Direct: &release.Direct{
			URL:       "https://github.com/jdx/mise/releases/download/v{version}/mise-v{version}-linux-{arch}.tar.gz",
			Checksums: "SHASUMS256.txt", Root: "mise", Layout: layout,
		},
	}}
}

// Download puts mise in the store if it is missing. A failure is told once, and not tried
// again for a day, so that a machine with no way to the download starts as fast as any.
func Download(ctx context.Context, streams ui.Streams, st state.Dir, project, arch string) error {
	programs := store.New(st)
	programs.Arch, programs.Client.Project = arch, project
	if current, err := programs.Current(Mise().Name); err == nil && current.Arch == arch {
		return nil
	}
	failed := st.Cache("mise-download-failed")
	if info, err := os.Stat(failed); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return nil
	}
	version, err := lookUpMise(ctx, programs.Client)
	if err == nil {
		err = programs.Select(ctx, streams, Mise(), version)
	}
	if err != nil && ctx.Err() == nil {
		streams.Notice("this project pins tool versions, but the image's own are used until `agentbox agent update mise` works: %v", err)
		if os.MkdirAll(filepath.Dir(failed), 0o700) == nil {
			_ = os.WriteFile(failed, nil, 0o600) // without the note, the next start tries again
		}
	}
	return ctx.Err()
}

// lookUpMise gives up quickly, as a sandbox's start waits for it.
func lookUpMise(ctx context.Context, client release.Client) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, release.LookupTimeout)
	defer cancel()
	client.Impatient = true
	return client.Latest(ctx, Mise().Source)
}
