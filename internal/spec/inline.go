package spec

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// inlineFiles has the guest write the configs and secrets that have no file to
// mount. Compose would copy them in when it starts the container, which it never does.
func (s *Spec) inlineFiles(Host) error {
	inline := func(use types.FileReferenceConfig, source types.FileObjectConfig, dir string) bool {
		if source.File != "" || bool(source.External) {
			return false
		}
		file := wire.File{Path: cmp.Or(use.Target, use.Source), Data: []byte(cmp.Or(source.Content, s.model.Environment[source.Environment])), Mode: 0o444}
		if !path.IsAbs(file.Path) {
			file.Path = path.Join(dir, file.Path)
		}
		if use.Mode != nil {
			file.Mode = fs.FileMode(*use.Mode)
		}
		s.Boot.Files = append(s.Boot.Files, file)
		return true
	}
	s.Service.Configs = slices.DeleteFunc(s.Service.Configs, func(use types.ServiceConfigObjConfig) bool {
		return inline(types.FileReferenceConfig(use), types.FileObjectConfig(s.model.Configs[use.Source]), "/")
	})
	s.Service.Secrets = slices.DeleteFunc(s.Service.Secrets, func(use types.ServiceSecretConfig) bool {
		return inline(types.FileReferenceConfig(use), types.FileObjectConfig(s.model.Secrets[use.Source]), "/run/secrets")
	})
	return nil
}
