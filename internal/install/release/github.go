package release

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const tagFolder = "/tag/"

// gitHub is a releases page laid out as GitHub's are.
type gitHub struct {
	// releases is the page's address, such as https://github.com/owner/repo/releases.
	releases string
	// tagPrefix comes before the version in a tag's name.
	tagPrefix string
}

// gitHubRelease is the part of the API's release object that we read.
type gitHubRelease struct {
	Tag        string `json:"tag_name"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
	Assets     []struct {
		Name   string `json:"name"`
		Digest string `json:"digest"`
	} `json:"assets"`
}

// parseGitHub recognises <releases>/download/<prefix>{version}/<file>.
func parseGitHub(template string) (gitHub, bool) {
	before, _, found := strings.Cut(template, "{version}/")
	slash := strings.LastIndex(before, "/") + 1
	releases, isDownload := strings.CutSuffix(before[:slash], "/download/")
	return gitHub{releases: releases, tagPrefix: before[slash:]}, found && isDownload
}

// latest reads the redirect of /latest, which has no rate limit. On a mirror made of
// plain files, /latest is a file that holds the tag.
func (g gitHub) latest(ctx context.Context, client Client) (string, error) {
	var tag bytes.Buffer
	err := client.get(ctx, g.releases+"/latest", func(response *http.Response) error {
		tag.Reset()
		if location, err := response.Location(); err == nil {
			_, name, tagged := strings.Cut(location.Path, tagFolder)
			if !tagged { // GitHub leads to the list when all that it holds are previews
				return finalError{fmt.Errorf("a stable release is %w yet; name a version", ErrNotPublished)}
			}
			tag.WriteString(name)
			return nil
		}
		return copyBody(&tag, response, maxPageSize)
	})
	return strings.TrimPrefix(tag.String(), g.tagPrefix), err
}

func (g gitHub) versions(ctx context.Context, client Client) ([]string, error) {
	var releases []gitHubRelease
	if err := g.api(ctx, client, "?per_page=30", &releases); err != nil {
		return nil, err
	}
	var versions []string
	for _, release := range releases {
		if version, ok := strings.CutPrefix(release.Tag, g.tagPrefix); ok && !release.Draft && !release.Prerelease {
			versions = append(versions, version)
		}
	}
	return versions, nil
}

// digest returns a file's SHA-256. It is empty for uploads older than that field of the API.
func (g gitHub) digest(ctx context.Context, client Client, version, file string) (string, error) {
	var release gitHubRelease
	if err := g.api(ctx, client, "/tags/"+g.tagPrefix+version, &release); err != nil {
		return "", err
	}
	for _, asset := range release.Assets {
		if asset.Name == file {
			return strings.TrimPrefix(asset.Digest, "sha256:"), nil
		}
	}
	return "", fmt.Errorf("%s is %w in release %s", file, ErrNotPublished, version)
}

func (g gitHub) api(ctx context.Context, client Client, suffix string, answer any) error {
	address, err := url.Parse(g.releases)
	if err != nil {
		return err
	}
	if address.Host == "github.com" {
		address.Host, address.Path = gitHubAPI, "/repos"+address.Path
	} else {
		address.Path = "/api/v3/repos" + address.Path // as on GitHub Enterprise Server
	}
	page, err := client.page(ctx, address.String()+suffix)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(page, answer); err != nil {
		return fmt.Errorf("%s is not GitHub's API: %w", address.Redacted(), err)
	}
	return nil
}
