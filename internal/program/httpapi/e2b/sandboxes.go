package e2b

import (
	"cmp"
	"math"
	"net/http"
	"runtime"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/inquire"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	// envdVersion tells the SDKs what they may use: all up to raw uploads, but no metadata on files.
	envdVersion = "0.5.7"
	// interpreterTemplate is what the code interpreter's SDKs ask for by default.
	interpreterTemplate = "code-interpreter-v1"
)

func cpuCount(record provider.Record) float64 {
	return cmp.Or(math.Ceil(record.CPUs), float64(runtime.NumCPU()))
}

func (a *api) describe(c call, record provider.Record) e2bwire.Sandbox {
	return e2bwire.Sandbox{
		SandboxID: record.ID, TemplateID: record.Template, ClientID: "agentbox", Domain: portDomain(c.Request), EnvdVersion: envdVersion,
		EnvdAccessToken: a.keys.accessToken(record.ID), TrafficAccessToken: a.keys.trafficToken(record.ID),
		StartedAt: e2bwire.Time{Time: record.Started.UTC()}, EndAt: e2bwire.Time{Time: record.Ends.UTC()}, State: string(record.Status),
		Metadata: record.Metadata, CPUCount: cpuCount(record), MemoryMB: record.MemoryMB,
	}
}

func (a *api) reply(c call, status int) error {
	record, err := c.box.Record(c.Context())
	if err == nil {
		exchange.Reply(c.w, status, a.describe(c, record))
	}
	return err
}

func (c call) noContent(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// checkOptions refuses the options whose silent loss would cost data or open the network.
func checkOptions(n e2bwire.NewSandbox) error {
	switch {
	case n.AutoPause:
		return unsupported("pausing at the timeout", "pause the sandbox before then")
	case len(n.Network) > 0:
		return unsupported("network rules for one sandbox", "turn internet access off, or use `agentbox net allow HOST --global`")
	case n.MCP != nil || len(n.IAM) > 0 || len(n.VolumeMounts) > 0:
		return unsupported("the options mcp, iam and volumeMounts", "leave them out")
	}
	return nil
}

func (a *api) create(c call) error {
	var in e2bwire.NewSandbox
	if err := exchange.Decode(c.Request, &in); err != nil {
		return err
	}
	timeout, err := operate.Seconds(in.Timeout)
	if err = cmp.Or(err, checkOptions(in)); err != nil {
		return err
	}
	if in.TemplateID == interpreterTemplate {
		in.TemplateID = provider.DefaultTemplate
	}
	c.box, err = a.pool.Create(c.Context(), provider.CreateRequest{
		Template: in.TemplateID, Timeout: timeout, Env: in.EnvVars, Metadata: in.Metadata, Offline: in.Internet != nil && !*in.Internet,
	})
	if err != nil {
		return err
	}
	return a.reply(c, http.StatusCreated)
}

func (a *api) info(c call) error { return a.reply(c, http.StatusOK) }

func kill(c call) error {
	// Kill succeeds for a sandbox that has ended, which the SDKs want to be told.
	if _, err := c.box.Record(c.Context()); err != nil {
		return err
	}
	return c.noContent(c.box.Kill(c.Context()))
}

func readTimeout(c call) (time.Duration, error) {
	var in e2bwire.Timeout
	if err := exchange.Decode(c.Request, &in); err != nil {
		return 0, err
	}
	return operate.Seconds(in.Seconds)
}

func setTimeout(c call) error {
	timeout, err := readTimeout(c)
	if err != nil {
		return err
	}
	return c.noContent(c.box.SetTimeout(c.Context(), timeout))
}

// connect resumes a sandbox, and never shortens its life.
func (a *api) connect(c call) error {
	timeout, err := readTimeout(c)
	if err != nil {
		return err
	}
	record, err := c.box.Record(c.Context())
	if err != nil {
		return err
	}
	status := http.StatusOK
	if record.Status == provider.Paused {
		if err := c.box.Resume(c.Context()); err != nil {
			return err
		}
		status = http.StatusCreated
		record, err = c.box.Record(c.Context())
	}
	if timeout = cmp.Or(timeout, provider.DefaultTimeout); err == nil && time.Until(record.Ends) < timeout && provider.Require(c.box, provider.FeatureTimeout) == nil {
		err = c.box.SetTimeout(c.Context(), timeout)
	}
	if err != nil {
		return err
	}
	return a.reply(c, status)
}

func pause(c call) error {
	record, err := c.box.Record(c.Context())
	if err != nil {
		return err
	}
	if record.Status == provider.Paused {
		return &provider.Error{Code: provider.CodeConflict, Message: "sandbox " + record.ID + " is paused already", Suggestion: "connect to resume it"}
	}
	return c.noContent(c.box.Pause(c.Context()))
}

// metrics has one sample, of now, since no history is kept.
func metrics(c call) error {
	record, err := c.box.Record(c.Context())
	if err != nil {
		return err
	}
	used, err := inquire.MetricsOf(c.Context(), c.box)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	sample := e2bwire.Metric{
		Timestamp: now, TimestampUnix: now.Unix(), CPUCount: cpuCount(record),
		MemUsed: used.MemoryBytes, MemTotal: used.MemoryTotal, DiskUsed: used.DiskUsed, DiskTotal: used.DiskTotal,
	}
	if used.CPUPercent != nil {
		sample.CPUUsedPct = new(*used.CPUPercent / sample.CPUCount)
	}
	exchange.Reply(c.w, http.StatusOK, []e2bwire.Metric{sample})
	return nil
}

func health(c call) error {
	record, err := c.box.Record(c.Context())
	if err == nil && record.Status != provider.Running {
		err = &provider.Error{Code: provider.CodeConflict, Message: "sandbox " + record.ID + " is " + string(record.Status), Suggestion: "connect to resume it"}
	}
	return c.noContent(err)
}
