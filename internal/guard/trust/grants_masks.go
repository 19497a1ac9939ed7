package trust

import (
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/project"
)

// unmasked names what the sandbox sees after the change, and did not before.
func unmasked(ctx context.Context, before, after *Definition) ([]string, error) {
	dirs, err := mask.Dirs(after.Config)
	if err != nil {
		return nil, err
	}
	patterns, err := secretfiles.Of(after.Config)
	if err != nil {
		return nil, err
	}
	// Had these been faulty, no sandbox would have started from them.
	oldDirs, _ := mask.Dirs(before.Config)
	oldPatterns, _ := secretfiles.Of(before.Config)

	var grants []string
	name := func(format string, items []string) {
		for _, item := range items {
			grants = append(grants, fmt.Sprintf(format, item))
		}
	}
	hiding, unhiding := patterns.Lines()
	oldHiding, oldUnhiding := oldPatterns.Lines()
	name("the sandbox can read and write the host's %s (no longer in "+project.MaskedDirsFile+")", without(oldDirs, dirs))
	name("files that match %s are no longer hidden ("+project.MaskedFilesFile+")", without(oldHiding, hiding))
	name("files are unhidden by %s ("+project.MaskedFilesFile+")", without(unhiding, oldUnhiding))
	exposed, err := secretfiles.Exposed(ctx, after.state, after.project, dirs, oldPatterns, patterns)
	name("the sandbox can read the secret file %s", exposed)
	return grants, err
}
