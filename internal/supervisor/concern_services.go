package supervisor

import (
	"context"
	"errors"
	"log"
	"sync"
	"sync/atomic"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/network/services"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/ui/progress"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// otherServices is this sandbox's use of the project's other Compose services.
type otherServices struct {
	// project is nil if there are none.
	project *types.Project
	lease   *services.Lease
	relay   atomic.Pointer[wire.Link]
	// env holds the variables that providers gave.
	env    []string
	covers serviceCovers
}

// sharedServices ends the sandbox's use of the services. It also stops those that killed supervisors left.
func sharedServices(s *supervisor) (concern, error) {
	var recovery sync.WaitGroup
	return concern{
		ready: func() error {
			recovery.Go(func() {
				if err := services.Recover(context.WithoutCancel(s.ctx), s.State); err != nil {
					s.notify("%v", err)
				}
			})
			return nil
		},
		attach: func(v *visit) error {
			v.setEnv(s.services.env...)
			return nil
		},
		end: func() {
			if err := s.leaveServices(); err != nil {
				log.Print(err)
			}
			recovery.Wait()
		},
	}, nil
}

// prepareServices builds or pulls the services' images.
func (s *supervisor) prepareServices(streams ui.Streams) (err error) {
	if len(s.spec.Services.Names) == 0 {
		return nil
	}
	s.sources = append(s.sources, s.spec.Services.Sources...)
	if s.services.project, err = s.spec.OtherServices(); err != nil {
		return err
	}
	return s.ensureServiceImages(streams, s.services.project)
}

// startServices runs after boot, when the guards are at work, and before the first session.
func (s *supervisor) startServices(streams ui.Streams, verifySources func() error) error {
	others := s.services.project
	if others == nil {
		return nil
	}
	step, done := showServices(streams, s.spec.Services.Names)
	defer done()
	s.services.lease = services.NewLease(s.State, s.Project.ID)
	err := s.services.lease.Take(s.ctx, s.engine, others, func(shared bool) error {
		if err := errors.Join(s.spec.Services.WriteHosts(), s.mountServices(others, shared)); err != nil {
			return err
		}
		return s.bringUp(engine.Stack{
			Project: others, Needs: s.spec.Service.DependsOn, Image: s.spec.Service.Image, Guest: s.host.Guest, Hub: s.spec.Services.Hub,
			Warn: func(err error) { s.notify("%v", err) }, Step: step, Check: verifySources,
		})
	})
	if s.ctx.Err() != nil {
		return context.Canceled
	}
	if err = errors.Join(err, s.guardServices()); err != nil {
		return err
	}
	if s.spec.HasOwnNetwork() {
		s.notify("with a network_mode, the sandbox does not know the services by name; reach them through their `ports`")
	}
	return s.publishServices()
}

func (s *supervisor) ensureServiceImages(streams ui.Streams, others *types.Project) error {
	// One service may run the image that another one builds and names.
	built := map[string]string{}
	for _, builds := range []bool{true, false} {
		for _, name := range s.spec.Services.Names {
			service := others.Services[name]
			if service.Provider != nil || (s.spec.Model().Services[name].Build != nil) != builds {
				continue
			}
			if tag, found := built[service.Image]; found && !builds {
				service.Image, service.PullPolicy = tag, types.PullPolicyNever
			}
			recipe, err := image.PlanService(s.spec.Config, service, s.spec.Settings)
			if err == nil {
				err = recipe.Ensure(s.ctx, s.engine, s.imageOptions(streams, name))
			}
			if err != nil {
				return err
			}
			if builds {
				built[service.Image], service.PullPolicy = recipe.Tag, types.PullPolicyNever
			}
			service.Image, service.Build = recipe.Tag, nil
			others.Services[name] = service
		}
	}
	return nil
}

// showServices draws a line for each service on a terminal, and nothing elsewhere.
func showServices(streams ui.Streams, names []string) (step func(service, step string), done func()) {
	if !ui.IsTerminal(streams.Err) {
		return func(string, string) {}, func() {}
	}
	display, tasks := progress.New(streams), map[string]*progress.Task{}
	for _, name := range names {
		tasks[name] = display.Add("service " + name)
		tasks[name].Step("starting", 0)
	}
	step = func(service, step string) {
		if task, known := tasks[service]; known {
			task.Step(step, 0)
		}
	}
	return step, func() {
		for _, task := range tasks {
			task.Done()
		}
		display.Wait()
	}
}

func (s *supervisor) bringUp(stack engine.Stack) (err error) {
	if s.services.env, err = s.engine.CreateServices(s.ctx, stack); err != nil {
		return err
	}
	var relay errgroup.Group
	relay.Go(s.startRelay)
	err = s.engine.StartServices(s.ctx, stack, s.Project.ID)
	return errors.Join(err, relay.Wait())
}

func (s *supervisor) leaveServices() error {
	if s.services.lease == nil {
		return nil
	}
	s.services.covers.close()
	if relay := s.services.relay.Load(); relay != nil {
		_ = relay.Close()
	}
	ctx := context.WithoutCancel(s.ctx)
	return errors.Join(s.engine.Remove(ctx, s.relayName()), s.services.lease.Release(ctx, s.engine))
}
