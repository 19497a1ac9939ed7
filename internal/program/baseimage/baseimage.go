// Package baseimage is the template `base`: the image, variables and network
// rules of a project that has every preset and no settings of its own.
package baseimage

import (
	"context"
	"maps"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Base is what the built-in files come to.
type Base struct {
	Env          map[string]string
	Settings     settings.Settings
	ProcessLimit int64
	Build        *types.BuildConfig

	state  state.Dir
	config project.Config
}

// Load merges the built-in files, once for each version of them.
func Load(ctx context.Context, st state.Dir) (Base, error) {
	config, err := scaffold.BuiltIn(preset.Names())
	if err != nil {
		return Base{}, err
	}
	cache, key := st.Cache("base.json"), config.Digest()
	base, cached := statcache.Load[Base](cache, key)
	if !cached {
		nowhere := project.Project{Root: "/base", ID: "00000000000000000000000000000000"}
		merged, err := spec.Load(ctx, nowhere, trust.Unapproved(st, nowhere, config))
		if err != nil {
			return Base{}, err
		}
		base = Base{Env: merged.Service.Environment.ToMapping(), Settings: merged.Settings, ProcessLimit: merged.Service.PidsLimit, Build: merged.Service.Build}
		// With no cache volume, each user keeps the tools' own places.
		maps.DeleteFunc(base.Env, func(_, value string) bool { return strings.HasPrefix(value, registry.CacheDir) })
		_ = statcache.Store(cache, key, nil, base) // a cache that cannot be written only costs time
	}
	base.state, base.config = st, config
	return base, nil
}

// Ensure builds the image unless the engine has it, and returns its name.
func (b Base) Ensure(ctx context.Context, e *engine.Engine, streams ui.Streams) (string, error) {
	recipe, err := image.Plan(b.config, types.ServiceConfig{Build: b.Build}, b.Settings)
	if err != nil {
		return "", err
	}
	return recipe.Tag, recipe.Ensure(ctx, e, image.Options{Streams: streams, State: b.state, Use: image.TemplateUse(b.state, "base")})
}
