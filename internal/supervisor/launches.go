package supervisor

import (
	"io"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// agentLaunches tells the sandbox's launchers how to start their agent, and
// keeps each version that was launched from being pruned.
func agentLaunches(s *supervisor) (concern, error) {
	var holds sync.Map // executable → io.Closer
	launch := func(request wire.LaunchRequest) (wire.Launch, error) {
		plan, hold, err := s.agents.Launch(s.State, request)
		if err != nil {
			return plan, err
		}
		if _, held := holds.LoadOrStore(plan.Path, hold); held {
			_ = hold.Close()
		}
		return plan, nil
	}
	release := func() {
		for _, hold := range holds.Range {
			_ = hold.(io.Closer).Close()
		}
	}
	return concern{calls: wire.Handlers{wire.OpLaunch: wire.Unary(launch)}, end: release}, nil
}
