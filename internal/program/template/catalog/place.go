// Package catalog finds other people's templates: in an index, and in repositories on GitHub.
package catalog

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	maxRepositorySize  = 256 << 20
	maxRepositoryFiles = 20_000
)

// Place is a folder in a repository on GitHub. An empty Ref is the default branch.
type Place struct{ Owner, Repository, Subdir, Ref string }

// ParsePlace reads owner/repo[//subdir][@ref].
func ParsePlace(text string) (p Place, err error) {
	rest, ref, hasRef := strings.Cut(strings.TrimPrefix(text, "https://github.com/"), "@")
	rest, p.Subdir, _ = strings.Cut(rest, "//")
	p.Owner, p.Repository, _ = strings.Cut(strings.TrimSuffix(strings.TrimSuffix(rest, "/"), ".git"), "/")
	if p.Ref, p.Subdir = ref, strings.TrimSuffix(p.Subdir, "/"); p.Subdir == "." {
		p.Subdir = ""
	}
	if !isName(p.Owner) || !isName(p.Repository) || hasRef && !isPath(p.Ref) || p.Subdir != "" && !isPath(p.Subdir) {
		return p, provider.Invalid(fmt.Sprintf("%q is no place in a repository", text), "write owner/repo, with //subdir and @ref if you need them")
	}
	return p, nil
}

func isName(text string) bool {
	return isPath(text) && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func isPath(text string) bool {
	return fs.ValidPath(text) && text != "." && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}

func (p Place) String() string {
	return strings.TrimSuffix(strings.TrimSuffix(p.Owner+"/"+p.Repository+"//"+p.Subdir, "//")+"@"+p.Ref, "@")
}

// Fetch unpacks the repository in the empty folder scratch, and returns the place's folder there.
func (p Place) Fetch(ctx context.Context, scratch string) (string, error) {
	scratch = hostpath.RealPath(scratch)
	address := url.URL{Scheme: "https", Host: "api.github.com", Path: strings.TrimSuffix("/repos/"+p.Owner+"/"+p.Repository+"/tarball/"+p.Ref, "/")}
	archive := filepath.Join(scratch, "archive")
	err := release.Client{}.Save(ctx, address.String(), archive, maxRepositorySize)
	if errors.Is(err, release.ErrNotPublished) {
		return "", &provider.Error{
			Code: provider.CodeNoTemplate, Message: "GitHub does not have " + p.String(), Suggestion: "check the name and the ref, and set GITHUB_TOKEN for a private repository",
		}
	} else if err != nil {
		return "", provider.WithCode(provider.CodeConnection, err)
	}
	top, err := unpack(archive, filepath.Join(scratch, "files"))
	if err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w; clone it, and use `agentbox template build`", p, err)
	}
	dir := filepath.Join(top, p.Subdir)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || hostpath.RealPath(dir) != dir {
		return "", &provider.Error{Code: provider.CodeNoTemplate, Message: p.String() + " is missing, a file or behind a link", Suggestion: "name a folder after //"}
	}
	return dir, nil
}

// unpack returns the one folder that GitHub puts around the files.
func unpack(archive, dir string) (string, error) {
	file, err := os.Open(archive)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err := errors.Join(err, os.Mkdir(dir, 0o700)); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	rules := tarball.Rules{AnyLink: true, MaxBytes: maxRepositorySize, MaxEntries: maxRepositoryFiles}
	if _, err := tarball.Unpack(io.LimitReader(unzipped, 2*maxRepositorySize), root, rules); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 1 {
		return "", errors.Join(err, errors.New("it does not hold one folder"))
	}
	return filepath.Join(dir, entries[0].Name()), nil
}
