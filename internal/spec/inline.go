package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// inlineFiles has the guest write the configs and secrets that have no file to
// mount. Compose would copy them in when it starts the container, which it never does.
func (s *Spec) inlineFiles(Host) error {
	var faults []error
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
		uid, uidErr := strconv.Atoi(cmp.Or(use.UID, "0"))
		gid, gidErr := strconv.Atoi(cmp.Or(use.GID, "0"))
		if file.UID, file.GID = uid, gid; uidErr != nil || gidErr != nil {
			faults = append(faults, fmt.Errorf("the uid and gid of %s must be numbers; correct them in %s", use.Source, project.ConfigDirName))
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
	return errors.Join(faults...)
}
