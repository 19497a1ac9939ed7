package doctor

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/egress"
)

func (e *exam) checkAgents(context.Context) Check {
	catalog, err := agent.Load(e.state)
	if err != nil {
		return failed(err, "correct or remove that file in "+e.state.Agents())
	}
	programs := store.New(e.state)
	var installed []string
	for _, name := range catalog.Names() {
		if len(programs.Versions(name)) == 0 {
			continue
		}
		current, err := programs.Current(name)
		if err == nil {
			_, err = os.Stat(filepath.Join(e.state.Bin(), current.Executable))
		}
		if err != nil {
			fix := fmt.Sprintf("remove %s, and run `agentbox agent update %s`", filepath.Join(e.state.Bin(), name), name)
			return Check{Status: Failed, Detail: fmt.Sprintf("%s is damaged: %v", name, err), Fix: fix}
		}
		if e.engine != nil && current.Arch != e.facts.Arch {
			detail := fmt.Sprintf("%s is built for %s, and the engine runs %s", name, current.Arch, e.facts.Arch)
			return Check{Status: Failed, Detail: detail, Fix: "run `agentbox agent update --arch " + e.facts.Arch + "`"}
		}
		installed = append(installed, name+" "+current.Version)
	}
	if len(installed) == 0 {
		return Check{Status: Warning, Detail: "no agent is installed", Fix: "run `agentbox agent update NAME`, for one of " + strings.Join(catalog.Names(), ", ")}
	}
	return passed("%s", strings.Join(installed, ", "))
}

// checkProxy only connects: a request would make the proxy contact someone else.
func checkProxy(ctx context.Context) Check {
	addresses, err := egress.ProxyAddresses(os.Environ())
	if err != nil {
		return failed(err, "correct the variable")
	}
	if len(addresses) == 0 {
		return passed("none is set")
	}
	for _, address := range addresses {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return Check{Status: Failed, Detail: "cannot reach the proxy: " + err.Error(), Fix: "connect to its network, or correct or unset HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"}
		}
		_ = conn.Close()
	}
	return passed("%s accepts connections", strings.Join(addresses, " and "))
}

func checkAuthorities(context.Context) Check {
	count, err := cabundle.Check(time.Now())
	if err != nil {
		return failed(err, "")
	} else if count == 0 {
		return passed("sandboxes trust the public ones")
	}
	return passed("sandboxes trust the public ones, and %d from this machine", count)
}
