package release

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
)

// npmChannel runs the user's npm, so that their registry, mirror, proxy and token all apply.
type npmChannel struct {
	NPM
	client Client
}

// outside runs a program outside the project, since a sandbox can write its .npmrc and so choose the registry.
func (c Client) outside(ctx context.Context, argv ...string) *exec.Cmd {
	return hostcmd.Program(ctx, cmp.Or(c.Project, os.DevNull), os.Environ(), argv...)
}

func (c Client) hasNPM() bool {
	return c.outside(context.Background(), "/bin/sh", "-c", "command -v npm").Run() == nil
}

func (n npmChannel) latest(ctx context.Context) (string, error) {
	tagged, err := n.view(ctx, "dist-tags.latest")
	return strings.Join(tagged, " "), err
}

func (n npmChannel) versions(ctx context.Context) ([]string, error) {
	versions, err := n.view(ctx, "versions")
	// Besides previews, this drops the versions that hold one platform's build, such as 1.2.3-linux-x64.
	return slices.DeleteFunc(versions, func(version string) bool { return strings.Contains(version, "-") }), err
}

// view returns a field of the package. npm prints a list of one as its bare item.
func (n npmChannel) view(ctx context.Context, field string) ([]string, error) {
	out, err := n.run(ctx, n.Package, "view", "--", n.Package, field)
	if err != nil {
		return nil, err
	}
	values := make([]string, 1)
	if json.Unmarshal(out, &values[0]) != nil && json.Unmarshal(out, &values) != nil {
		return nil, fmt.Errorf("npm gave no %s for %s; check it with `npm view %[2]s`", field, n.Package)
	}
	return values, nil
}

// download leaves the checksum to npm, which refuses a tarball that differs from the registry's.
func (n npmChannel) download(ctx context.Context, target Target, scratch string, progress Progress) (artifact, error) {
	spec := n.expand(cmp.Or(n.Download, n.Package+"@{version}"), target)
	if _, err := semver.StrictNewVersion(target.Version); err != nil {
		// npm would take 2.1 for a range, and pick a version itself.
		return artifact{}, fmt.Errorf("%s is %w on npm", spec, ErrNotPublished)
	}
	progress.Step("downloading with npm", 0)
	if _, err := n.run(ctx, spec, "pack", "--ignore-scripts", "--dry-run=false", "--pack-destination", scratch, "--", spec); err != nil {
		return artifact{}, err
	}
	saved, err := os.ReadDir(scratch)
	if err != nil || len(saved) != 1 {
		return artifact{}, fmt.Errorf("`npm pack %s` saved no package; it needs npm 7.18 or newer", spec)
	}
	return artifact{
		path: filepath.Join(scratch, saved[0].Name()), archive: true, root: "package",
		executable: n.Executable, channel: "npm", verified: true,
	}, nil
}

func (n npmChannel) run(ctx context.Context, subject string, args ...string) ([]byte, error) {
	// By default npm takes over a minute to report that it is offline.
	options := []string{"--json", "--no-update-notifier", "--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=3000"}
	if n.client.Impatient {
		options = append(options, "--fetch-retries=0")
	}
	cmd := n.client.outside(ctx, slices.Concat([]string{"npm"}, options, args)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil || ctx.Err() != nil {
		return out, ctx.Err()
	}
	var report struct {
		Error struct{ Code, Summary string }
	}
	_ = json.Unmarshal(out, &report) // without a report, stderr gives the cause
	switch report.Error.Code {
	case "E404", "ETARGET":
		if strings.Contains(report.Error.Summary, "with a date before") {
			// The user lets packages age first, and a direct download would defeat that.
			return nil, fmt.Errorf("%s is newer than npm's min-release-age or before setting allows; pick an older version with `agentbox agent use`", subject)
		}
		return nil, fmt.Errorf("%s is %w on npm", subject, ErrNotPublished)
	case "EINTEGRITY":
		return nil, fmt.Errorf("npm's download of %s %w", subject, errCorrupt)
	case "E429":
		return nil, fmt.Errorf("your npm registry limits requests for %s; wait a few minutes, or run `npm login`", subject)
	}
	cause := cmp.Or(report.Error.Summary, strings.TrimSpace(stderr.String()), err.Error())
	return nil, fmt.Errorf("npm cannot get %s: %s; check your connection and `npm config get registry`", subject, cause)
}
