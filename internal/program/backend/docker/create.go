package docker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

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
	if !facts.LimitsMemory {
		if request.MemoryMB > 0 || facts.Rootless && request.CPUs > 0 {
			b.streams.Notice("this engine cannot enforce the limits that you gave; %s", engine.LimitsAdvice)
		}
		if setup.MemoryMB = 0; facts.Rootless { // it has no cgroups at all
			setup.CPUs = 0
		}
	}
	lasting := engine.Lasting{
		Name: container(id), Image: from.image, Labels: map[string]string{engine.LabelSandbox: id}, Guest: guest,
		Args: []string{wire.LastingMode, local.BootAllowance.String()}, SecurityOptions: []string{engine.NoNewPrivileges}, CPUs: setup.CPUs,
	}
	if doors := supervised.Doors(b.state, id).Here; sandbox.DoorsWork && b.engine.MayShareFiles() && os.Mkdir(doors, 0o755) == nil {
		lasting.Doors = doors
	}
	lasting.Capabilities, setup.Capabilities = spec.GuestCapabilities()
	if facts.SELinux { // the guest's file has the label of the user's home
		lasting.SecurityOptions = append(lasting.SecurityOptions, engine.NoSELinuxLabel)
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
	hostErr := setup.OpenNetwork(ctx, b.state, base, from.env)
	hosts, imageErr := registry.InImage(b.state, from.image, base.Settings.Registries, inImage)
	if err := errors.Join(hostErr, imageErr); err != nil && ctx.Err() == nil {
		b.streams.Notice("%v", err)
	}
	setup.Policy.Registries = slices.Concat(hosts, setup.Policy.Registries)
	setup.Policy.Authorities = cabundle.MissingFrom(b.state, from.image, inImage)
	setup.Files = slices.Concat(setup.Files, from.manifest.Files())
}
