// Package source reads a template's folder. A stranger or a sandbox may have written it, so no link is followed.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
)

// DockerfileName is the Dockerfile beside a manifest.
const DockerfileName = "Dockerfile"

// Source is a template's folder, read once: what is shown is what is built.
type Source struct {
	Dir string
	// Origin is what the user knows it by.
	Origin   string
	Manifest template.Manifest
	// Ignored are the manifest's unknown keys.
	Ignored []string
	// Dockerfile is nil for a build from steps.
	Dockerfile []byte
}

// Options outrank the manifest, unless they are empty.
type Options struct {
	Name string
	Mode template.Mode
	// Dockerfile is a path of the user's choice.
	Dockerfile   string
	Resources    template.Resources
	Start, Ready string
}

// Read reads the folder, and decides what to build from. A Dockerfile alone is a template too.
func Read(dir string, options Options) (s Source, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return s, err
	}
	s.Dir, s.Origin = hostpath.RealPath(dir), dir
	manifest, err := ReadFile(s.Dir, template.FileName)
	if err != nil {
		return s, err
	} else if manifest == nil {
		s.Manifest.Name = NameFor(dir)
	} else if s.Manifest, s.Ignored, err = template.Parse(manifest); err != nil {
		return s, err
	}
	if err := s.override(options); err != nil {
		return s, err
	}
	mode := s.Manifest.Build.Mode
	if options.Dockerfile != "" {
		s.Dockerfile, err = textfile.ReadFile(options.Dockerfile)
	} else if mode != template.FromSteps {
		s.Dockerfile, err = ReadFile(s.Dir, DockerfileName)
	}
	switch {
	case err != nil:
	case s.Dockerfile != nil:
		s.Dockerfile, s.Manifest.Base = textfile.Decode(s.Dockerfile), ""
	case manifest == nil:
		err = provider.Invalid(dir+" has no "+template.FileName+" to build", "`agentbox template init` writes one")
	case mode == template.FromDockerfile:
		err = provider.Invalid(dir+" has no "+DockerfileName, "add one, or use --build steps")
	case s.Manifest.Base == "":
		err = provider.Invalid(template.FileName+" has no base to build on", "add one such as `base: debian:13-slim`, or use a "+DockerfileName)
	}
	return s, err
}

func (s *Source) override(o Options) error {
	m := &s.Manifest
	m.Name = cmp.Or(o.Name, m.Name)
	if err := errors.Join(o.Mode.Check(), template.CheckName(m.Name)); err != nil {
		return provider.Invalid(err.Error(), "correct --build or --alias")
	} else if o.Mode == template.FromSteps && o.Dockerfile != "" {
		return provider.Invalid("a build from steps has no Dockerfile", "use --build steps or --file")
	}
	if o.Mode != template.Auto {
		m.Build.Mode = cmp.Or(o.Mode, m.Build.Mode)
	}
	m.Resources = template.Resources{CPUs: cmp.Or(o.Resources.CPUs, m.Resources.CPUs), MemoryMB: cmp.Or(o.Resources.MemoryMB, m.Resources.MemoryMB)}
	if o.Start != "" {
		m.Start = template.Line{Script: template.Text(o.Start)}
	}
	if o.Ready != "" {
		m.Ready = template.Line{Script: template.Text(o.Ready)}
	}
	return m.Validate()
}

// Recipe is the Dockerfile to build. Steps go on top of the image from.
func (s Source) Recipe(from string) []byte {
	if s.Dockerfile != nil {
		return s.Dockerfile
	}
	lines, _ := s.Manifest.Build.Instructions() // Read has validated them
	return []byte(strings.Join(append([]string{"FROM " + from}, lines...), "\n") + "\n")
}

// ReadFile returns a small, plain file below the absolute path dir, or nil if it is missing.
func ReadFile(dir, name string) ([]byte, error) {
	file, err := nofollow.Folder(dir).Read(filepath.Join(dir, name), template.MaxFileSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, nofollow.ErrNotPlain) || file.IsLink():
		return nil, fmt.Errorf("%s is a link, no plain file, or larger than %d KiB; put a small, plain file there", filepath.Join(dir, name), template.MaxFileSize>>10)
	}
	return append([]byte{}, file.Data...), err
}

// NameFor makes a template's name from its folder's.
func NameFor(dir string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if name := strings.Join(words, "-"); template.CheckName(name) == nil {
		return name
	}
	return "my-template"
}
