package local

import (
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// OpenNetwork gives any template the rules of base and the user's package mirrors, and then its own variables.
// After an error the setup is still usable, with the mirrors that could be found.
func (s *Setup) OpenNetwork(ctx context.Context, st state.Dir, base baseimage.Base, own map[string]string) error {
	// No package manager is run from the project around the working directory, which a sandbox can write.
	here, _ := os.Getwd()
	around, _ := project.Find(here, st)
	mirrors, err := registry.Host{State: st, Project: cmp.Or(around.Root, st.Projects())}.Mirrors(ctx, base.Settings)

	s.Policy = Policy{Network: base.Settings.Network, Registries: mirrors.Hosts}
	s.Files = mirrors.Files
	env := map[string]string{"LANG": "C.UTF-8", "npm_config_globalconfig": base.Env["npm_config_globalconfig"]}
	maps.Copy(env, mirrors.Variables)
	maps.Copy(env, own)
	for name, value := range env {
		s.Env = append(s.Env, name+"="+value)
	}
	return err
}
