package inquire

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Search lists the entries whose name matches a glob. One with a slash in it is matched against the path below the folder.
func Search(ctx context.Context, box provider.Files, dir wire.FileRequest, pattern string) ([]wire.Entry, error) {
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return nil, provider.Invalid(fmt.Sprintf("%q is not a pattern", pattern), "give one such as '*.py'")
	} else if dir.Depth < 1 {
		return nil, provider.Invalid("the depth is below 1", "use 1 for the folder alone")
	}
	entries, err := box.List(ctx, dir)
	if len(entries) == 0 {
		return entries, err
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	top := strings.TrimSuffix(path.Dir(entries[0].Path), "/") + "/"
	return slices.DeleteFunc(entries, func(entry wire.Entry) bool {
		return !doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(entry.Path, top))
	}), err
}
