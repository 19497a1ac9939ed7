// Package release finds the versions of a program and downloads one. Agents, mise and
// agentbox itself all arrive this way: fetched, checked against the maker's checksum, then unpacked.
package release

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
)

// Source says where a program is published: the `source:` block of an agent's file.
// Its texts may hold {version} and {arch}.
type Source struct {
	// NPM is tried first, if the host has npm.
	NPM *NPM `yaml:"npm,omitempty"`
	// Direct serves where there is no npm, or npm lacks the version.
	Direct *Direct `yaml:"direct,omitempty"`
}

// Layout is what both channels say about a download.
type Layout struct {
	// Arch gives the maker's names for amd64 and arm64, where they are not x64 and arm64.
	Arch map[string]string `yaml:"arch,omitempty"`
	// Executable holds glob patterns for the program's path. The first that matches is used.
	Executable []string `yaml:"executable"`
}

// NPM is a program that its maker publishes, ready to run, as an npm package.
type NPM struct {
	// Package is the package whose versions are the program's.
	Package string `yaml:"package"`
	// Download is the name@version that holds the Linux build. The default is Package@{version}.
	Download string `yaml:"download,omitempty"`
	Layout   `yaml:",inline"`
}

// Direct is a program that its maker serves over HTTPS.
type Direct struct {
	// URL is a .tar.gz or the bare executable. One shaped like a GitHub release,
	// .../download/<tag>/<file>, also says where the versions are listed.
	URL string `yaml:"url"`
	// OlderURL is tried for a version that URL lacks.
	OlderURL string `yaml:"older_url,omitempty"`
	// Latest is a page that names the newest version.
	Latest string `yaml:"latest,omitempty"`
	// LatestPattern finds the version in that page, as its one group. The default is the whole page.
	LatestPattern string `yaml:"latest_pattern,omitempty"`
	// Checksums is a file in sha256sum's format, relative to URL.
	Checksums string `yaml:"checksums,omitempty"`
	// ChecksumKey makes Checksums a JSON file, with the SHA-256 at this dotted path.
	ChecksumKey string `yaml:"checksum_key,omitempty"`
	// GitHubDigest takes the checksum from GitHub's API, for a release with no checksum file.
	GitHubDigest bool `yaml:"github_digest,omitempty"`
	// Root is the archive's folder that holds the program. The default is its top.
	Root   string `yaml:"root,omitempty"`
	Layout `yaml:",inline"`
}

// Validate reports every fault of a source, named by its keys.
func (s Source) Validate() error {
	var faults []error
	require := func(ok bool, fault string) {
		if !ok {
			faults = append(faults, errors.New(fault))
		}
	}
	require(s.NPM != nil || s.Direct != nil, "source needs `npm` or `direct`")
	if n := s.NPM; n != nil {
		require(n.Package != "", "source.npm.package is missing")
		require(n.Download == "" || strings.Contains(n.Download, "{version}"), "source.npm.download must hold {version}")
		require(len(n.Executable) > 0, "source.npm.executable is missing")
	}
	if d := s.Direct; d != nil {
		_, onGitHub := parseGitHub(d.URL)
		require(isWebAddress(d.URL) && strings.Contains(d.URL, "{version}"), "source.direct.url must be a web address that holds {version}")
		require(onGitHub || isWebAddress(d.Latest) || s.NPM != nil, "source.direct.latest must be a web address, unless url is a GitHub release")
		require(onGitHub || !d.GitHubDigest, "source.direct.github_digest needs a url that is a GitHub release")
		require(d.Checksums != "" || d.ChecksumKey == "", "source.direct.checksum_key needs checksums")
		require(len(d.Executable) > 0, "source.direct.executable is missing")
		if d.LatestPattern != "" {
			pattern, err := regexp.Compile(d.LatestPattern)
			require(err == nil && pattern.NumSubexp() == 1, "source.direct.latest_pattern must be a regular expression with one group")
		}
	}
	return errors.Join(faults...)
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http")
}

// Target picks one build of a program.
type Target struct {
	Version string
	// Arch is amd64 or arm64.
	Arch string
}

func (l Layout) expand(template string, target Target) string {
	arch, renamed := l.Arch[target.Arch]
	if !renamed {
		arch = strings.Replace(target.Arch, "amd64", "x64", 1)
	}
	return strings.NewReplacer("{version}", target.Version, "{arch}", arch).Replace(template)
}

// ParseVersion accepts a version as people type it, with or without a leading v.
// The result is safe as a folder's name, in an address and as an argument.
func ParseVersion(text string) (string, error) {
	const maxLength = 64
	version := strings.TrimPrefix(strings.TrimSpace(text), "v")
	if len(version) > maxLength || !ascii.IsName(version, ascii.Digits, ascii.Lower+ascii.Upper+".+-_") {
		return "", fmt.Errorf("%.64q is not a version such as 1.2.3", text)
	}
	return version, nil
}
