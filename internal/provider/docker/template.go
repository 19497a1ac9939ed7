package docker

import (
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/baseimage"
	"github.com/agentbox-cli/agentbox/internal/provider"
)

// resolved is a template, ready to run.
type resolved struct {
	Image              string
	Env                map[string]string
	WorkDir            string
	CPUs               float64
	MemoryMB           int64
	StartCmd, ReadyCmd string
	Network            []string
}

func (b backend) resolve(ctx context.Context, name string) (resolved, error) {
	if name != provider.DefaultTemplate {
		if exists, _ := b.engine.HasImage(ctx, name); exists { // a name that no image could have is an error there
			return resolved{Image: name}, nil
		}
		return resolved{}, &provider.Error{Code: provider.CodeNoTemplate, Message: fmt.Sprintf("there is no template %q", name), Suggestion: "use base, or an image that the engine has"}
	}
	base, err := baseimage.Load(ctx, b.state)
	if err != nil {
		return resolved{}, err
	}
	image, err := base.Ensure(ctx, b.engine, b.streams)
	return resolved{Image: image, Env: base.Env}, err
}
