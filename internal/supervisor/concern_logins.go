package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/agentbox-cli/agentbox/internal/network/browser"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// A sandbox can open loginBurst pages at once, and then one each loginInterval.
const (
	loginBurst    = 3
	loginInterval = time.Minute
	// maxUnopened bounds the URLs that a session's end lists.
	maxUnopened = 3
)

type logins struct {
	*supervisor
	// hostEnv is the newest session's, whose display and browser are likeliest to be in front of the user.
	hostEnv atomic.Pointer[[]string]
	limit   *rate.Limiter
	relays  browser.Relays

	unopenedMutex sync.Mutex
	unopened      []string
}

// browserLogins opens agents' login pages on the host, and relays their callbacks in.
func browserLogins(s *supervisor) (concern, error) {
	l := &logins{supervisor: s, limit: rate.NewLimiter(rate.Every(loginInterval), loginBurst)}
	l.relays.Connect = func(ctx context.Context, port uint16) (net.Conn, error) {
		return sandbox.GuestOver(s.guest).Connect(ctx, port)
	}
	return concern{
		calls: wire.Handlers{wire.OpOpenURL: wire.Unary(l.request)},
		attach: func(v *visit) error {
			l.hostEnv.Store(&v.hostEnv)
			return nil
		},
		detach: l.report,
		end:    l.relays.Close,
	}, nil
}

// request answers the sandbox's xdg-open. An agent may hide that answer, so the user is told at the end too.
func (l *logins) request(url string) (any, error) {
	if len(url) > browser.MaxURL {
		return nil, fmt.Errorf("did not open an address of more than %d bytes", browser.MaxURL)
	}
	advice, err := l.open(url)
	if err == nil {
		return nil, nil
	}
	notice := ui.OneLine(fmt.Sprintf("did not open a page for the sandbox: %v; %s: %s", err, advice, url))
	l.unopenedMutex.Lock()
	defer l.unopenedMutex.Unlock()
	if !slices.Contains(l.unopened, notice) {
		l.unopened = append(l.unopened[max(0, len(l.unopened)+1-maxUnopened):], notice)
	}
	return nil, errors.New(notice)
}

// open comes with what the user can do if it fails.
func (l *logins) open(url string) (advice string, err error) {
	const byHand = "if you trust it, open it yourself"
	login, err := browser.Vet(url, l.loginHosts())
	port := login.Callback.Port
	needsRelay := port != 0 && !l.isForwarded(port)
	hostEnv := l.hostEnv.Load()
	if err == nil && (hostEnv == nil || !l.limit.Allow()) {
		err = errors.New("it has opened too many just now")
	}
	if err != nil && needsRelay {
		return fmt.Sprintf("if you trust it, run `agentbox port add %d` on the host and open it yourself", port), err
	} else if err != nil {
		return byHand, err
	}
	if needsRelay {
		if err := l.relays.Start(login); err != nil {
			return "stop what uses that port and log in again, rather than open it", err
		}
	}
	// With no browser here, the relay stays for a login by hand.
	return byHand, browser.Open(l.Project.Root, *hostEnv, login)
}

func (l *logins) loginHosts() (hosts []string) {
	for _, definition := range l.agents {
		if _, launched := l.launched.Load(definition.Name); launched {
			hosts = append(hosts, definition.LoginHosts...)
		}
	}
	return hosts
}

// isForwarded reports whether the user has a port of the host lead to the same one inside already.
func (l *logins) isForwarded(port uint16) bool {
	return slices.ContainsFunc(l.ports.List(), func(p wire.Port) bool { return p.HostPort == port && p.Port == port && p.Service == "" })
}

func (l *logins) report(v *visit) error {
	if v.last { // the next sandbox may want the ports as soon as `run` returns
		l.relays.Close()
	}
	l.unopenedMutex.Lock()
	defer l.unopenedMutex.Unlock()
	for _, notice := range l.unopened {
		v.notify("%s", notice)
	}
	l.unopened = nil
	return nil
}
