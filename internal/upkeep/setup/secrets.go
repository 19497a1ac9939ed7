package setup

import (
	"context"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// hiddenFiles names the secret files that a sandbox with this config cannot read.
func (w Workflow) hiddenFiles(ctx context.Context, p project.Project, config project.Config) ([]string, error) {
	masked, err := mask.Dirs(config)
	if err != nil {
		return nil, err
	}
	return secretfiles.Preview(ctx, w.State, p, config.Text(project.MaskedFilesFile), masked)
}

// askHidden adds an exception to a new masked-files for each file that the user unticks.
func (w Workflow) askHidden(ctx context.Context, p project.Project, files scaffold.Files) error {
	found, err := w.hiddenFiles(ctx, p, project.Config{Files: files})
	// A name that cannot be shown faithfully stays hidden.
	found = slices.DeleteFunc(found, func(name string) bool { return ui.OneLine(name) != name })
	if err != nil || len(found) == 0 {
		return err
	}
	hidden := slices.Clone(found)
	question := tickList("Hide these secret files from the sandbox?", "Untick one that agents may read.", huh.NewOptions(found...), &hidden)
	if err := w.ask(ctx, question); err != nil {
		return err
	}
	var exceptions []string
	for _, name := range found {
		if !slices.Contains(hidden, name) {
			exceptions = append(exceptions, "!/"+literally(name))
		}
	}
	files[project.MaskedFilesFile] = scaffold.WithLines(files[project.MaskedFilesFile], exceptions)
	return nil
}

// literally returns the pattern that matches only this name.
func literally(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		if strings.ContainsRune(`\*?[]{}#`, r) {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(r)
	}
	return pattern.String()
}
