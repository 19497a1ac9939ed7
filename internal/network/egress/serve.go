package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// stillOpenAfter is when a connection enters the log without having ended.
	stillOpenAfter = time.Second
	// A client that is turned away has this long to speak, and then to read why.
	firstBytesTimeout  = time.Second
	explanationTimeout = 10 * time.Second
)

// Serve carries one connection from the sandbox to host and port, or refuses
// it. It closes conn, and returns when the connection has ended.
func (g *Gateway) Serve(ctx context.Context, conn net.Conn, host string, port uint16) {
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	target, invalid := netrule.NewTarget(host, port)
	if invalid != nil {
		target = netrule.Target{Host: "(invalid)", Port: port}
	}
	c := newConnection(conn, target, cut)
	c.entry = netlog.Entry{
		Time: time.Now(), Sandbox: g.config.SandboxName, ID: g.open.count.Add(1),
		Host: target.Host, Port: port, Result: netlog.Allowed,
	}
	if !g.open.add(c) {
		g.journal.problem("the sandbox reached its limit of %d open connections, and further ones were refused", maxConnections)
		c.conclude(netlog.Refused, "too many open connections")
		g.record(c, false)
		c.abort()
		return
	}
	defer g.open.remove(c)
	defer context.AfterFunc(ctx, c.abort)()

	if invalid != nil {
		g.turnAway(ctx, c, &refusal{target: target, reason: invalid.Error(), chosen: true})
	} else if err := g.carry(ctx, c); err != nil {
		g.turnAway(ctx, c, err)
	} else {
		g.record(c, false)
	}
}

// carry returns an error only while the client has been sent nothing.
func (g *Gateway) carry(ctx context.Context, c *connection) error {
	granted, refused := g.policy.decide(c.target)
	if refused != nil {
		return refused
	}
	c.admitted.Store(true)
	g.watcher.start(g)
	way, err := g.router.find(ctx, c.target, granted)
	if err != nil {
		return err
	}
	defer time.AfterFunc(stillOpenAfter, func() { g.record(c, true) }).Stop()

	if spoken := g.intercepted(c, way); spoken != protocolOther {
		g.serveHTTP(ctx, c, spoken, g.forwarder(c, way))
		return nil
	}
	upstream, err := g.router.connect(ctx, way)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { wire.Abort(upstream) })()
	wire.Splice(g.checkServerName(c), upstream)
	return nil
}

// intercepted returns the protocol to speak with the client, or protocolOther to copy bytes.
func (g *Gateway) intercepted(c *connection, way route) protocol {
	secure, plain := len(g.vault.at(c.target, protocolTLS)) > 0, len(g.vault.at(c.target, protocolHTTP)) > 0
	// On port 80 the Host header picks the site, so each request is checked.
	plain = plain || way.forward || c.target.Port == netrule.HTTPPort && sharesAddress(c.target)
	if secure || plain {
		if spoken := c.sniff(); spoken == protocolTLS && secure || spoken == protocolHTTP && plain {
			return spoken
		}
	}
	return protocolOther
}

// turnAway logs why c goes nowhere, and tells the client if it speaks HTTP or HTTPS.
func (g *Gateway) turnAway(ctx context.Context, c *connection, cause error) {
	status, text := g.explain(c, cause)
	g.record(c, false)

	_ = c.SetReadDeadline(time.Now().Add(firstBytesTimeout))
	spoken := c.sniff()
	if spoken == protocolOther {
		c.abort()
		return
	}
	_ = c.SetReadDeadline(time.Time{})
	defer time.AfterFunc(explanationTimeout, c.cut).Stop()
	g.serveHTTP(ctx, c, spoken, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { answer(w, status, text) }))
}

// explain notes a refusal or a failure, and words it for the client.
func (g *Gateway) explain(c *connection, cause error) (status int, text string) {
	if refused := new(refusal); errors.As(cause, &refused) {
		g.journal.refused(refused)
		reason := refused.reason
		if refused.target != c.target {
			reason = fmt.Sprintf("it asked for %s: %s", refused.target.Host, reason)
		}
		c.conclude(netlog.Refused, reason)
		return http.StatusForbidden, refused.explanation()
	}
	c.conclude(netlog.Failed, cause.Error())
	return http.StatusBadGateway, fmt.Sprintf("agentbox could not reach %s: %v\n", c.target, cause)
}

func (g *Gateway) record(c *connection, open bool) {
	if err := g.log.Append(c.logEntry(open)); err != nil {
		g.journal.problem("the network log is incomplete: %v", err)
	}
}
