package docker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/local"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// bootAllowance keeps a short timeout from ending a guest before its supervisor has set the exact one.
const bootAllowance = time.Minute

func (b backend) Create(ctx context.Context, id string, request provider.CreateRequest) (local.Setup, error) {
	facts, err := b.engine.Facts(ctx, b.state)
	if err != nil {
		return local.Setup{}, err
	}
	base, err := baseimage.Load(ctx, b.state)
	if err != nil {
		return local.Setup{}, err
	}
	from, err := b.resolve(ctx, request.Template, base)
	if err != nil {
		return local.Setup{}, err
	}
	guest := guestbin.Path(b.state, facts.Arch)
	if err := guestbin.Ensure(ctx, guest, facts.Arch, b.streams); err != nil {
		return local.Setup{}, err
	}

	// A template may be a stranger's, so it can only lower the limits.
	usualMemory := facts.Memory / 4 * 3 >> 20
	setup := local.Setup{
		WorkDir: cmp.Or(from.workDir, "/home/user"), MemoryMB: request.MemoryMB, Launch: from.manifest.Launch,
		CPUs: cmp.Or(request.CPUs, min(from.manifest.Resources.CPUs, float64(facts.CPUs))),
	}
	lasting := engine.Lasting{
		Name: container(id), Image: from.image, Labels: map[string]string{engine.LabelSandbox: id}, Guest: guest,
		Args: []string{wire.LastingMode, bootAllowance.String()}, SecurityOptions: []string{"no-new-privileges:true"}, CPUs: setup.CPUs,
	}
	lasting.Capabilities, setup.Capabilities = spec.GuestCapabilities()
	if facts.SELinux { // the guest's file has the label of the user's home
		lasting.SecurityOptions = append(lasting.SecurityOptions, "label:disable")
	}
	if facts.LimitsMemory {
		setup.MemoryMB = cmp.Or(setup.MemoryMB, min(from.manifest.Resources.MemoryMB, usualMemory), usualMemory)
		lasting.Memory = setup.MemoryMB << 20
	}
	if facts.LimitsProcesses {
		lasting.Processes = base.ProcessLimit
	}

	var creating errgroup.Group
	creating.Go(func() error { return b.engine.CreateLasting(ctx, lasting) })
	b.openNetwork(ctx, &setup, base, from)
	return setup, creating.Wait()
}

// openNetwork gives every template the rules of base, with the registries that its own image names.
func (b backend) openNetwork(ctx context.Context, setup *local.Setup, base baseimage.Base, from origin) {
	inImage := func(script string) ([]byte, error) {
		output, err := b.engine.RunOnce(ctx, from.image, "sh", "-c", script)
		if engine.LacksProgram(err) { // with no shell, it has no package manager either
			return nil, nil
		}
		return output, err
	}
	// No package manager is run from the project around the working directory, which a sandbox can write.
	here, _ := os.Getwd()
	around, _ := project.Find(here, b.state)
	mirrors, hostErr := registry.Host{State: b.state, Project: cmp.Or(around.Root, b.state.Projects())}.Mirrors(ctx, base.Settings)
	hosts, imageErr := registry.InImage(b.state, from.image, base.Settings.Registries, inImage)
	if err := errors.Join(hostErr, imageErr); err != nil && ctx.Err() == nil {
		b.streams.Notice("%v", err)
	}

	setup.Policy = local.Policy{
		Network: base.Settings.Network, Registries: slices.Concat(hosts, mirrors.Hosts), Authorities: cabundle.MissingFrom(b.state, from.image, inImage),
	}
	setup.Files = slices.Concat(mirrors.Files, from.manifest.Files())
	env := map[string]string{"LANG": "C.UTF-8", "npm_config_globalconfig": base.Env["npm_config_globalconfig"]}
	maps.Copy(env, mirrors.Variables)
	maps.Copy(env, from.env)
	for name, value := range env {
		setup.Env = append(setup.Env, name+"="+value)
	}
}
