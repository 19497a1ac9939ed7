package supervisor

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// launcher tells the sandbox's launchers how to start their agent, and
// keeps each version that was launched from being pruned.
type launcher struct {
	*supervisor
	holds sync.Map // command line → io.Closer
}

func (l *launcher) launch(request wire.LaunchRequest) (wire.Launch, error) {
	plan, hold, err := l.agents.Launch(l.State, request)
	if err != nil {
		return plan, err
	}
	l.launched.Store(request.Agent, true)
	time.AfterFunc(witnessDelay, l.startWitness)
	if _, held := l.holds.LoadOrStore(plan.Path+" "+strings.Join(plan.Args, " "), hold); held {
		_ = hold.Close()
	}
	return plan, nil
}

func (l *launcher) release() {
	for _, hold := range l.holds.Range {
		_ = hold.(io.Closer).Close()
	}
}
