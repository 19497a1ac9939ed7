// Package selfupdate replaces the agentbox binary with a released one.
package selfupdate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/version"
)

// releasesURL is set with -X by release builds.
var releasesURL string

// Source describes agentbox's own releases, as .goreleaser.yml names them.
func Source() (release.Source, error) {
	releases := strings.TrimRight(cmp.Or(os.Getenv("AGENTBOX_RELEASES_URL"), releasesURL), "/")
	if releases == "" {
		return release.Source{}, errors.New("this build has no release address; set AGENTBOX_RELEASES_URL, or update it the way you built it, such as `git pull && make install`")
	}
	source := release.Source{Direct: &release.Direct{
		URL:       releases + "/download/v{version}/agentbox_{version}_" + runtime.GOOS + "_{arch}.tar.gz",
		Checksums: "checksums.txt",
		Layout:    release.Layout{Arch: map[string]string{"amd64": "amd64"}, Executable: []string{"agentbox"}},
	}}
	if source.Validate() != nil {
		return release.Source{}, fmt.Errorf("the release address %q is not a web address; set AGENTBOX_RELEASES_URL to one like https://HOST/OWNER/REPO/releases", releases)
	}
	return source, nil
}

// Result is what Update did. From and To are equal if it changed nothing.
type Result struct{ From, To string }

// Update replaces the running binary with a version, which may be release.Latest. The old file
// is unlinked, not overwritten, so the supervisors that run from it go on working.
func Update(ctx context.Context, wanted string, progress release.Progress) (Result, error) {
	binary, err := ownBinary()
	if err != nil {
		return Result{}, err
	}
	source, err := Source()
	if err != nil {
		return Result{}, err
	}
	result := Result{From: version.Release()}
	if result.To, err = (release.Client{}).Resolve(ctx, source, wanted, progress); err != nil {
		return Result{}, err
	}
	if wanted == release.Latest && release.Compare(result.From, result.To) > 0 {
		result.To = result.From // going back takes an explicit version
	}
	if result.To == result.From {
		return result, nil
	}
	return result, replace(ctx, binary, source, result.To, progress)
}

// ownBinary is the file to replace, behind any link to it.
func ownBinary() (string, error) {
	binary, err := os.Executable()
	if err == nil {
		binary, err = filepath.EvalSymlinks(binary)
	}
	if strings.Contains(binary, "/Cellar/") || strings.Contains(binary, "/Caskroom/") {
		return "", errors.New("this copy belongs to Homebrew; run `brew upgrade agentbox`")
	}
	return binary, err
}

func replace(ctx context.Context, binary string, source release.Source, wanted string, progress release.Progress) error {
	work, err := os.MkdirTemp(filepath.Dir(binary), ".agentbox-update-")
	if err != nil {
		return fmt.Errorf("cannot write beside %s: %w; run this as that folder's owner, or install agentbox in ~/.local/bin", binary, errors.Unwrap(err))
	}
	defer os.RemoveAll(work)
	staged := filepath.Join(work, "new")
	build, err := release.Client{}.Fetch(ctx, source, release.Target{Version: wanted, Arch: runtime.GOARCH}, staged, progress)
	if err != nil {
		return err
	}
	replacement := filepath.Join(staged, build.Executable)
	if err := exec.CommandContext(ctx, replacement, "version").Run(); err != nil {
		return fmt.Errorf("version %s does not run on this machine (%w); try another", wanted, cmp.Or(ctx.Err(), err))
	}
	return os.Rename(replacement, binary)
}
