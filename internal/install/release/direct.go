package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

var errCorrupt = errors.New("does not match the maker's checksum, so it was thrown away; try again, and suspect a proxy if it happens again")

// directChannel downloads from the maker's own server.
type directChannel struct {
	Direct
	client Client
}

func (d directChannel) latest(ctx context.Context) (string, error) {
	if d.Latest == "" {
		if github, ok := parseGitHub(d.URL); ok {
			return github.latest(ctx, d.client)
		}
		return "", errors.New("only npm knows its latest version; name a version with `agentbox agent use`")
	}
	page, err := d.client.page(ctx, d.Latest)
	if err != nil || d.LatestPattern == "" {
		return string(page), err
	}
	pattern, err := regexp.Compile(d.LatestPattern)
	if err != nil {
		return "", err
	}
	if match := pattern.FindSubmatch(page); len(match) > 1 {
		return string(match[1]), nil
	}
	return "", fmt.Errorf("%s no longer names a version; name one with `agentbox agent use`", d.Latest)
}

func (d directChannel) versions(ctx context.Context) ([]string, error) {
	if github, ok := parseGitHub(d.URL); ok {
		if versions, err := github.versions(ctx, d.client); !errors.Is(err, ErrNotPublished) {
			return versions, err
		}
	}
	latest, err := d.latest(ctx)
	return []string{strings.TrimSpace(latest)}, err
}

func (d directChannel) download(ctx context.Context, target Target, scratch string, progress Progress) (artifact, error) {
	file, err := d.downloadFrom(ctx, d.URL, target, scratch, progress)
	if errors.Is(err, ErrNotPublished) && d.OlderURL != "" {
		return d.downloadFrom(ctx, d.OlderURL, target, scratch, progress)
	}
	return file, err
}

func (d directChannel) downloadFrom(ctx context.Context, template string, target Target, scratch string, progress Progress) (artifact, error) {
	address, err := url.Parse(d.expand(template, target))
	if err != nil {
		return artifact{}, err
	}
	want, err := d.checksum(ctx, address, target)
	if err != nil {
		return artifact{}, err
	}
	saved, digest := filepath.Join(scratch, "download"), sha256.New()
	err = d.client.get(ctx, address.String(), func(response *http.Response) error {
		file, err := os.Create(saved)
		if err != nil {
			return finalError{err}
		}
		digest.Reset()
		counter := progress.Step("downloading", response.ContentLength)
		return errors.Join(copyBody(io.MultiWriter(file, digest, counter), response, maxDownloadSize), file.Close())
	})
	if err != nil {
		return artifact{}, err
	}
	if want != "" && !strings.EqualFold(want, hex.EncodeToString(digest.Sum(nil))) {
		return artifact{}, fmt.Errorf("%s %w", address.Redacted(), errCorrupt)
	}
	return artifact{
		path: saved, archive: strings.HasSuffix(address.Path, ".tar.gz") || strings.HasSuffix(address.Path, ".tgz"),
		root: d.expand(d.Root, target), executable: d.Executable, channel: "direct", verified: want != "",
	}, nil
}

// checksum returns the SHA-256 that the download must have, or "" if the maker publishes none.
// A checksum file that is missing or lacks the download is a failure, never a reason to skip the check.
func (d directChannel) checksum(ctx context.Context, download *url.URL, target Target) (string, error) {
	name := path.Base(download.Path)
	if github, ok := parseGitHub(d.URL); ok && d.GitHubDigest {
		return github.digest(ctx, d.client, target.Version, name)
	}
	if d.Checksums == "" {
		return "", nil
	}
	address, err := download.Parse(d.expand(d.Checksums, target))
	if err != nil {
		return "", err
	}
	page, err := d.client.page(ctx, address.String())
	if err != nil {
		return "", err
	}
	sum := sumInList(page, name)
	if d.ChecksumKey != "" {
		sum = sumInJSON(page, d.expand(d.ChecksumKey, target))
	}
	if sum == "" {
		return "", fmt.Errorf("%s has no checksum for %s on %s; try another version", address.Redacted(), name, target.Arch)
	}
	return sum, nil
}

// sumInList reads sha256sum's format, where a name may follow a * or a folder.
func sumInList(list []byte, name string) string {
	for _, line := range textfile.Lines(textfile.Decode(list)) {
		if fields := strings.Fields(line.Text); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return fields[0]
		}
	}
	return ""
}

func sumInJSON(document []byte, dottedPath string) string {
	var value any
	if json.Unmarshal(document, &value) != nil {
		return ""
	}
	for key := range strings.SplitSeq(dottedPath, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	sum, _ := value.(string)
	return sum
}
