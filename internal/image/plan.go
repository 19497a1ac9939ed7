// Package image decides which image a sandbox runs in, and builds it.
package image

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/project"
)

const (
	// Repository holds every image that agentbox builds.
	Repository = "agentbox"
	// Debian is what the managed Dockerfile starts from.
	Debian = "debian:13-slim"
	// baseArg is how a user's Dockerfile starts from the managed image.
	baseArg = "AGENTBOX_IMAGE"
	// filesDir is the folder of the build context that the managed Dockerfile copies to /.
	filesDir = ".image-files/"
	hostCA   = "/usr/local/share/ca-certificates/host.crt"
)

// IsOurTag reports whether agentbox gave an image this name.
func IsOurTag(tag string) bool { return strings.HasPrefix(tag, Repository+":") }

// Recipe is an image, and how to get it.
type Recipe struct {
	// Tag is a hash of the inputs, or the name that the user gave as `image`.
	Tag string
	// Managed is false for an image of the user's own, which gets no packages from the settings.
	Managed bool
	// inputs is nil for an image that is pulled.
	inputs   *inputs
	platform string
	base     *Recipe
	// service is empty for a sandbox's image.
	service string
}

// inputs is all that a build reads. It holds no path of the host, so that projects share images.
type inputs struct {
	Dockerfile []byte
	Context    map[string]project.File
	Args       map[string]*string
	Labels     map[string]string
	Target     string
	Platform   string
	ExtraHosts []string
	Network    string
	Pull       bool
}

// Plan works out a service's image from the approved files. It calls no engine.
func Plan(cfg project.Config, service types.ServiceConfig, s settings.Settings) (Recipe, error) {
	build := service.Build
	managed := build != nil && build.DockerfileInline == "" && build.Dockerfile == scaffold.DockerfileName()
	switch {
	case service.Image != "" && (build == nil || managed):
		return Recipe{Tag: service.Image, platform: service.Platform}, nil
	case build == nil:
		return Recipe{}, errors.New("service agentbox has neither `build` nor `image`: run `agentbox init` to restore the core file")
	case len(build.Secrets)+len(build.SSH)+len(build.AdditionalContexts) > 0:
		return Recipe{}, fmt.Errorf("service %s cannot be built with `secrets`, `ssh` or `additional_contexts`; build the image yourself, and name it as `image`", service.Name)
	}
	// The last match, since the project itself may lie below a folder of that name.
	parts := strings.Split("/"+filepath.ToSlash(build.Context)+"/", "/"+project.ConfigDirName+"/")
	if len(parts) == 1 {
		return Recipe{}, fmt.Errorf("the build context of service %s is %s; move what the build needs into %s, since it never sees the project", service.Name, build.Context, project.ConfigDirName)
	}
	context := contextOf(cfg, parts[len(parts)-1])
	in := &inputs{
		Dockerfile: []byte(build.DockerfileInline),
		Context:    context,
		Args:       map[string]*string{},
		Labels:     build.Labels,
		Target:     build.Target,
		Platform:   service.Platform,
		ExtraHosts: slices.Sorted(slices.Values(build.ExtraHosts.AsList(":"))),
		Network:    build.Network,
		Pull:       build.Pull,
	}
	maps.Copy(in.Args, build.Args)
	if managed {
		return in.withManagedDockerfile(cfg, s, false)
	}
	if build.DockerfileInline == "" {
		file, exists := context[path.Clean(build.Dockerfile)]
		if !exists {
			return Recipe{}, fmt.Errorf("there is no %s in the build context, %s; put the Dockerfile there", build.Dockerfile, build.Context)
		}
		in.Dockerfile = textfile.Decode(file.Data)
	}
	if !bytes.Contains(in.Dockerfile, []byte(baseArg)) {
		return in.recipe(nil), nil
	}
	baseInputs := &inputs{Args: map[string]*string{}, Platform: in.Platform, ExtraHosts: in.ExtraHosts, Network: in.Network, Pull: in.Pull}
	base, err := baseInputs.withManagedDockerfile(cfg, s, true)
	in.Args[baseArg], in.Pull = &base.Tag, false
	recipe := in.recipe(&base)
	recipe.Managed = true
	return recipe, err
}

// PlanService is Plan for a service beside the sandbox. Its build has the host's network, as the sandbox's has.
func PlanService(cfg project.Config, service types.ServiceConfig, s settings.Settings) (Recipe, error) {
	if service.Build != nil {
		build := *service.Build
		build.Network = cmp.Or(build.Network, "host")
		// An inline Dockerfile seldom names a context, and gets the project by default.
		if build.DockerfileInline != "" && !strings.Contains(build.Context+"/", "/"+project.ConfigDirName+"/") {
			build.Context = project.ConfigDirName
		}
		service.Build = &build
	}
	recipe, err := Plan(cfg, service, s)
	recipe.service = service.Name
	return recipe, err
}

// contextOf returns the files whose names start with below, without those that only configure the sandbox.
func contextOf(cfg project.Config, below string) map[string]project.File {
	skipped := append(cfg.ComposeFiles(), project.MaskedDirsFile, project.MaskedFilesFile, scaffold.DockerfileName())
	context := map[string]project.File{}
	for name, file := range cfg.Files {
		if rest, ok := strings.CutPrefix(name, below); ok && !slices.Contains(skipped, name) {
			context[rest] = file
		}
	}
	return context
}

// withManagedDockerfile adds the settings. The host's authorities go in only for
// steps that the user wrote, so the usual image is the same for everyone.
func (in *inputs) withManagedDockerfile(cfg project.Config, s settings.Settings, extended bool) (Recipe, error) {
	if in.Dockerfile = cfg.Text(scaffold.DockerfileName()); len(in.Dockerfile) == 0 {
		return Recipe{}, fmt.Errorf("%s/%s is missing: run `agentbox init` to restore it", project.ConfigDirName, scaffold.DockerfileName())
	}
	edited := scaffold.Edited(in.Dockerfile)
	in.Context = map[string]project.File{}
	if edited {
		in.Context = contextOf(cfg, "")
	}
	for name, content := range s.ImageFiles {
		in.Context[path.Join(filesDir, name)] = project.File{Data: []byte(content), Executable: strings.HasPrefix(content, "#!")}
	}
	if edited || extended {
		if authorities := cabundle.Host(); len(authorities) > 0 {
			in.Context[path.Join(filesDir, hostCA)] = project.File{Data: authorities}
		}
	}

	toolchains := slices.Concat(slices.Collect(maps.Values(s.Toolchains))...)
	packages := slices.Clone(s.Packages)
	if s.Sudo {
		packages = append(packages, "sudo")
	}
	packages = slices.DeleteFunc(packages, func(name string) bool { return slices.Contains(toolchains, name) })
	for arg, names := range map[string][]string{"TOOLCHAINS": toolchains, "PACKAGES": packages} {
		if slices.Sort(names); len(names) > 0 {
			in.Args[arg] = new(strings.Join(slices.Compact(names), " "))
		}
	}
	recipe := in.recipe(nil)
	recipe.Managed = true
	return recipe, nil
}

func (in *inputs) recipe(base *Recipe) Recipe {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(in) // plain data, with map keys in order
	return Recipe{Tag: fmt.Sprintf("%s:%x", Repository, hash.Sum(nil)[:8]), inputs: in, base: base}
}
