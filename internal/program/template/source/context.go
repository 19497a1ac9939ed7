package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	// RecipeInContext is the Dockerfile's name in a build context.
	RecipeInContext = ".agentbox.Dockerfile"
	ignoreFile      = ".dockerignore"
)

// Secrets returns a test for the secret files below dir: those of the project around it, or else the default ones.
func Secrets(dir string, st state.Dir) (func(name string) bool, error) {
	var config project.Config
	root := dir
	if around, err := project.Find(dir, st); err == nil {
		if config, err = around.ReadConfig(); err != nil {
			return nil, err
		}
		root = around.Root
	}
	patterns, err := secretfiles.Of(config)
	return func(name string) bool { return patterns.Hides(path.Join(".", dir[len(root):], name)) }, err
}

// Pack writes the build context: the recipe, and the folder without .git, what .dockerignore names, and what withhold reports.
func (s Source) Pack(out io.Writer, recipe []byte, withhold func(name string) bool) error {
	archive := tar.NewWriter(out)
	if s.Dockerfile != nil || s.Manifest.Build.Copies() {
		if err := s.packFolder(archive, withhold); err != nil {
			return err
		}
	}
	// The builder drops these two files before any COPY if the second names them.
	return errors.Join(tarball.AddFile(archive, RecipeInContext, recipe), tarball.AddFile(archive, ignoreFile, []byte(RecipeInContext+"\n"+ignoreFile+"\n")), archive.Close())
}

func (s Source) packFolder(archive *tar.Writer, withhold func(name string) bool) error {
	text, err := ReadFile(s.Dir, ignoreFile)
	if err != nil {
		return err
	}
	lines, readErr := ignorefile.ReadAll(bytes.NewReader(textfile.Decode(text)))
	ignores, err := patternmatcher.New(append([]string{"**/.git"}, lines...))
	if err := errors.Join(readErr, err); err != nil {
		return fmt.Errorf("%s: %w; correct that pattern", ignoreFile, err)
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return tarball.Add(archive, root, func(name string, entry fs.DirEntry) tarball.Choice {
		ignored, _ := ignores.MatchesOrParentMatches(name) // New has checked the patterns
		switch {
		case ignored && entry.IsDir() && ignores.Exclusions():
			return tarball.LookInside
		case ignored || name == ignoreFile || name == RecipeInContext || !entry.IsDir() && withhold(name):
			return tarball.Leave
		}
		return tarball.Take
	})
}
