package release

import (
	"strings"
)

// gitHub is a releases page laid out as GitHub's are.
type gitHub struct {
	// releases is the page's address, such as https://github.com/owner/repo/releases.
	releases string
	// tagPrefix comes before the version in a tag's name.
	tagPrefix string
}

// parseGitHub recognises <releases>/download/<prefix>{version}/<file>.
func parseGitHub(template string) (gitHub, bool) {
	before, _, found := strings.Cut(template, "{version}/")
	slash := strings.LastIndex(before, "/") + 1
	releases, isDownload := strings.CutSuffix(before[:slash], "/download/")
	return gitHub{releases: releases, tagPrefix: before[slash:]}, found && isDownload
}
