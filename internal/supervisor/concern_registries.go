package supervisor

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
)

// registries allows the hosts that package managers go to, and gives the sandbox the user's mirrors.
func registries(s *supervisor) (concern, error) {
	mirrors, err := s.allowRegistries()
	if err != nil {
		s.notify("%v", err)
	}
	var variables []string
	for name, value := range mirrors.Variables {
		if _, chosen := s.spec.Service.Environment[name]; !chosen {
			variables = append(variables, name+"="+value)
		}
	}
	return concern{files: mirrors.Files, attach: func(v *visit) error { v.setEnv(variables...); return nil }}, nil
}

func (s *supervisor) allowRegistries() (mirrors registry.Mirrors, err error) {
	var onHost errgroup.Group
	onHost.Go(func() (err error) {
		mirrors, err = s.hostClients().Mirrors(s.ctx, s.spec.Settings)
		return errors.Join(err, s.gateway.Allow(mirrors.Hosts...))
	})
	hosts, err := registry.InImage(s.State, s.image.Tag, s.spec.Settings.Registries, s.runInImage)
	err = errors.Join(err, s.gateway.Allow(hosts...), onHost.Wait())
	return mirrors, err
}

func (s *supervisor) hostClients() registry.Host {
	return registry.Host{State: s.State, Project: s.Project.Root}
}

func (s *supervisor) runInImage(script string) ([]byte, error) {
	if s.engine == nil {
		return nil, os.ErrNotExist
	}
	return s.engine.RunOnce(s.ctx, s.image.Tag, "sh", "-c", script)
}

// authorities makes programs trust the company's certificate authority, and the gateway's.
func authorities(s *supervisor) (concern, error) {
	own, err := s.gateway.CACertificate()
	return concern{files: cabundle.Files(cabundle.MissingFrom(s.State, s.image.Tag, s.runInImage), own)}, err
}
