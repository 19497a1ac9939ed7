package epp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// These end the listing of a plugin that pages without end.
const pageSize, maxPages, maxListed = 100, 1000, 64 << 20

// record is a sandbox as a plugin describes it.
type record struct {
	ID               text `json:"sandbox_id"`
	Template, Status text
	Metadata         map[string]text
	Created          text `json:"created_at"`
	Expires          text `json:"expires_at"`
	EnvdURL          text `json:"envd_url"`
	URL              text
	Token            text `json:"envd_access_token"`
}

func (r record) envd() string { return string(cmp.Or(r.EnvdURL, r.URL)) }

func (r record) size() int {
	size := len(r.ID) + len(r.Template) + eventOverhead
	for key, value := range r.Metadata {
		size += len(key) + len(value) + eventOverhead
	}
	return size
}

func (r record) public() provider.Record {
	status := provider.Status(r.Status)
	if status == "stopping" {
		status = provider.Stopped
	} else if !slices.Contains([]provider.Status{provider.Creating, provider.Paused, provider.Stopped, provider.Failed}, status) {
		status = provider.Running
	}
	metadata := map[string]string{}
	for key, value := range r.Metadata {
		metadata[key] = string(value)
	}
	return provider.Record{
		ID: string(r.ID), Template: string(r.Template), Status: status, Metadata: metadata, Started: r.Created.time(), Ends: r.Expires.time(),
	}
}

// time is zero for anything but ISO 8601. No zone means UTC.
func (t text) time() time.Time {
	for _, zone := range []string{"Z07:00", "Z0700", ""} {
		if parsed, err := time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(string(t), " ", "T", 1)); err == nil {
			return parsed
		}
	}
	return time.Time{}
}

// seconds rounds up, since a plugin may take only whole ones.
func seconds(duration time.Duration) int { return int(math.Ceil(duration.Seconds())) }

// checkID is strict because ids are printed for scripts, as they are.
func (c *client) checkID(r record) error {
	if r.ID == "" || len(r.ID) > 512 || strings.ContainsFunc(string(r.ID), func(r rune) bool { return !unicode.IsPrint(r) }) {
		return c.violation("described a sandbox with no usable sandbox_id")
	}
	return nil
}

func (c *client) describe(ctx context.Context, method string, in params) (r record, err error) {
	if err := c.call(ctx, provider.FeatureLifecycle, method, in, &r); err != nil {
		return r, err
	}
	return r, c.checkID(r)
}

func (c *client) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	if request.Offline {
		return nil, provider.Unsupported("a sandbox with no network").Instead("use a built-in provider, since EPP has no way to ask a plugin for that")
	}
	in := params{
		"template": request.Template, "timeout": seconds(request.Timeout), "metadata": object(request.Metadata), "envs": object(request.Env),
		"cpu": nullIfZero(request.CPUs), "memory": nullIfZero(request.MemoryMB), "disk": nil, "gpu": nil, "request_timeout": nil,
	}
	if options := c.config(false); len(options) > 0 {
		in["options"] = options
	}
	r, err := c.describe(ctx, "sandbox.create", in)
	if err != nil {
		return nil, err
	}
	box, err := c.attach(r)
	if err != nil {
		return nil, errors.Join(err, c.kill(ctx, string(r.ID)))
	}
	return box, nil
}

func object(values map[string]string) map[string]string {
	if values == nil {
		return map[string]string{}
	}
	return values
}

func nullIfZero[Number int64 | float64](number Number) any {
	if number == 0 {
		return nil
	}
	return number
}

func (c *client) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	r, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.attach(r)
}

// find asks sandbox.get first, since sandbox.connect may resume. Only the latter may have envd's token.
func (c *client) find(ctx context.Context, id string) (record, error) {
	r, err := c.describe(ctx, "sandbox.get", params{"sandbox_id": id})
	switch status := r.public().Status; {
	case err != nil || status == provider.Paused:
		return r, aboutSandbox(id, err)
	case status == provider.Stopped:
		return r, provider.NoSandbox(id)
	}
	connected, err := c.describe(ctx, "sandbox.connect", params{"sandbox_id": id})
	if refusedWith(err, rpcNoMethod) {
		return r, nil
	}
	return connected, aboutSandbox(id, err)
}

// aboutSandbox reads "not found" as being about the sandbox.
func aboutSandbox(id string, err error) error {
	if provider.Is(err, provider.CodeMissing) {
		return provider.NoSandbox(id)
	}
	return err
}

func (c *client) kill(ctx context.Context, id string) error {
	err := c.call(ctx, provider.FeatureLifecycle, "sandbox.kill", params{"sandbox_id": id}, nil)
	if refusedWith(err, rpcNotFound) || provider.Is(err, provider.CodeNoSandbox) {
		return nil
	}
	return err
}

func (c *client) List(ctx context.Context) ([]provider.Record, error) {
	// A plugin that has no pages cuts its list at the limit, so the limit grows until the list is shorter.
	records, in, size := []provider.Record{}, params{"limit": pageSize}, 0
	for pages, limit := 0, pageSize; pages < maxPages && size < maxListed; pages++ {
		var page struct {
			Sandboxes []record
			Next      text
		}
		if err := c.call(ctx, provider.FeatureLifecycle, "sandbox.list", in, &page); err != nil {
			return nil, err
		}
		if page.Next == "" && in["cursor"] == nil && len(page.Sandboxes) == limit {
			limit *= 10
			in["limit"] = limit
			continue
		}
		for _, r := range page.Sandboxes {
			if err := c.checkID(r); err != nil {
				return nil, err
			}
			records, size = append(records, r.public()), size+r.size()
		}
		if page.Next == "" {
			return records, nil
		}
		in["cursor"] = page.Next
	}
	return nil, c.violation("lists sandboxes without end")
}
