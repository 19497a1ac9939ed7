package trust

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
)

const maxLinks = 40

// refuseSwappedSources checks the host paths that the engine will mount. The
// user approved a path, and a sandbox may have made it lead elsewhere since.
func (d *Definition) refuseSwappedSources(loaded *types.Project) error {
	var sources []string
	writable := d.writable()
	add := func(source string, readOnly bool) {
		if sources = append(sources, source); !readOnly {
			writable = append(writable, hostpath.RealPath(source))
		}
	}
	for _, service := range loaded.AllServices() {
		for _, volume := range service.Volumes {
			if volume.Type == types.VolumeTypeBind {
				add(volume.Source, volume.ReadOnly)
			}
		}
		for _, device := range service.Devices {
			add(device.Source, true)
		}
	}
	for _, volume := range loaded.Volumes {
		if device := volume.DriverOpts["device"]; filepath.IsAbs(device) {
			add(device, false)
		}
	}
	for _, source := range sources {
		if err := RefuseLinks(source, writable); err != nil {
			return err
		}
	}
	return nil
}

// RefuseLinks resolves a path as the kernel does, and fails at a link that lies in one of the writable folders.
func RefuseLinks(path string, writable []string) error {
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if slices.ContainsFunc(writable, func(dir string) bool { return hostpath.Contains(dir, at) }) {
			return fmt.Errorf("%s is a link to %s, and a sandbox could have made it; remove the link, or name its target in %s",
				next, target, project.ConfigDirName)
		}
		if links++; links > maxLinks {
			return fmt.Errorf("%s leads through too many links; name its target in %s", path, project.ConfigDirName)
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return nil
}
