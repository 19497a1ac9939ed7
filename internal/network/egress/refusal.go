package egress

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const (
	maxRemembered = 256
	maxListed     = 10
)

// refusal says why the policy stopped a connection, and what would let it through.
type refusal struct {
	target netrule.Target
	reason string
	// fix is a step for the user, on the host. Some refusals have none.
	fix string
	// chosen marks what the user denied, and need not hear of again.
	chosen bool
}

func (r *refusal) Error() string { return r.reason }

// explanation is for the program that asked, and the agent that reads its output.
func (r *refusal) explanation() string {
	text := fmt.Sprintf("agentbox refused the connection to %s: %s.\n", r.target, r.reason)
	if r.fix != "" {
		text += fmt.Sprintf("To allow it, ask the user to do this outside the sandbox: %s\n", r.fix)
	}
	return text
}

func allowCommand(target netrule.Target) string {
	rule := target.Rule().String()
	if strings.HasPrefix(rule, "[") {
		rule = "'" + rule + "'"
	}
	return "agentbox net allow " + rule
}

func refuseHost(target netrule.Target) *refusal {
	return &refusal{
		target: target,
		reason: "the address is the host machine's own",
		fix:    fmt.Sprintf("add %d to x-agentbox.network.host_ports in .agentbox/local.yml, and use localhost:%[1]d", target.Port),
	}
}

func refuseAddress(target netrule.Target, needed reach) *refusal {
	switch needed {
	case reachPrivate:
		return &refusal{target: target, reason: "a private address needs a rule for its exact name", fix: allowCommand(target)}
	case reachHost:
		return refuseHost(target)
	default:
		return &refusal{target: target, reason: "link-local, metadata and reserved addresses are never reachable"}
	}
}

// CheckAllowable returns an error for an address that no rule can open.
func CheckAllowable(rule netrule.Rule) error {
	if addr, isAddr := netrule.Target(rule).Addr(); isAddr && reachOf(addr) > reachPrivate {
		return fmt.Errorf("cannot allow %s: %w", rule, refuseAddress(netrule.Target(rule), reachOf(addr)))
	}
	return nil
}

// journal remembers what the user should hear of when a session ends.
type journal struct {
	mu     sync.Mutex
	events []event
}

// event is a refusal or else a problem, and when it last happened.
type event struct {
	refusal refusal
	problem string
	at      time.Time
}

func (j *journal) refused(r *refusal) {
	if !r.chosen {
		j.add(event{refusal: *r})
	}
}

func (j *journal) problem(format string, args ...any) {
	j.add(event{problem: fmt.Sprintf(format, args...)})
}

func (j *journal) add(added event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = slices.DeleteFunc(j.events, func(e event) bool { return e.refusal == added.refusal && e.problem == added.problem })
	added.at = time.Now()
	j.events = append(j.events[max(0, len(j.events)-maxRemembered+1):], added)
}

func (j *journal) since(start time.Time) []event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.events), func(e event) bool { return e.at.Before(start) })
}

// Notices returns what to tell the user at the end of a session that began at
// start: the refused hosts with the commands that allow them, and any problems.
func (g *Gateway) Notices(start time.Time) (notices []string) {
	var lines []string
	for _, e := range g.journal.since(start) {
		if e.problem != "" {
			notices = append(notices, e.problem)
		} else if line := e.refusal.summary(); !g.settled(e.refusal) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	notices = notices[:min(len(notices), maxListed)]
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], "  and more: see `agentbox net log`")
	}
	if len(lines) > 0 {
		notices = append(notices, "the sandbox was refused these connections:\n"+strings.Join(lines, "\n"))
	}
	return notices
}

// settled reports whether the user has allowed or denied the target since.
func (g *Gateway) settled(r refusal) bool {
	granted, again := g.policy.decide(r.target)
	if again != nil {
		return again.chosen
	}
	return r.fix == allowCommand(r.target) && (granted == reachPrivate || r != *refuseAddress(r.target, reachPrivate))
}

func (r *refusal) summary() string {
	line := fmt.Sprintf("  %s (%s)", r.target.Rule(), r.reason)
	if r.fix != "" {
		line += ": " + r.fix
	}
	return line
}
