package e2b

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// maxListed bounds a list whose pages never end.
const (
	maxListed = 100_000
	pageSize  = 100
)

// service implements provider.Provider.
type service struct {
	settings
	toAPI, toEnvd *http.Client
}

func open(s settings) *service {
	return &service{settings: s, toAPI: envd.NewHTTP(nil), toEnvd: envd.NewHTTP(s.dial)}
}

func (p *service) Features() []provider.Feature { return features() }

func (p *service) Close() error {
	p.toAPI.CloseIdleConnections()
	p.toEnvd.CloseIdleConnections()
	return nil
}

func (p *service) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	var err error
	switch {
	case request.CPUs > 0 || request.MemoryMB > 0:
		return nil, provider.Unsupported("a CPU or memory limit for one sandbox").Instead("leave it out, and choose a template of that size")
	case request.Offline && !p.canGoOffline:
		return nil, provider.Unsupported("a sandbox without network")
	}
	if request.Metadata, err = basic.Marked(request.Metadata); err != nil {
		return nil, err
	}
	message := e2bwire.NewSandbox{TemplateID: request.Template, Timeout: math.Ceil(request.Timeout.Seconds()), Metadata: request.Metadata, EnvVars: request.Env, Secure: true}
	if request.Offline {
		message.Internet = new(false)
	}
	var made e2bwire.Sandbox
	if _, err := p.do(ctx, call{method: http.MethodPost, routes: p.create, message: message, reply: &made, creates: true}); err != nil {
		return nil, err
	}
	if !basic.IsID(made.SandboxID) {
		return nil, p.unreachable(ctx, errors.New("its reply has no usable sandbox id"))
	}
	return p.sandbox(made), nil
}

// Connect only reads. The API's own connect would resume the sandbox, and move its end.
func (p *service) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	detail, err := p.detail(ctx, id)
	if err != nil {
		return nil, err
	}
	return p.sandbox(detail), nil
}

func (p *service) detail(ctx context.Context, id string) (detail e2bwire.Sandbox, err error) {
	if !basic.IsID(id) {
		return detail, provider.NoSandbox(id)
	}
	_, err = p.do(ctx, call{method: http.MethodGet, routes: []string{"/sandboxes/{id}"}, id: id, reply: &detail})
	detail.SandboxID = id
	return detail, err
}

// page is a list, which some servers put in an object.
type page []e2bwire.Sandbox

func (l *page) UnmarshalJSON(data []byte) error {
	var wrapped struct{ Sandboxes, Data []e2bwire.Sandbox }
	if json.Unmarshal(data, &wrapped) != nil {
		return json.Unmarshal(data, (*[]e2bwire.Sandbox)(l))
	}
	*l = append(wrapped.Sandboxes, wrapped.Data...)
	return nil
}

func (p *service) List(ctx context.Context) ([]provider.Record, error) {
	records, query := []provider.Record{}, url.Values{"limit": {fmt.Sprint(pageSize)}}
	for range maxListed / pageSize {
		var listed page
		header, err := p.do(ctx, call{method: http.MethodGet, routes: []string{"/v2/sandboxes?" + query.Encode(), "/sandboxes"}, reply: &listed})
		if err != nil {
			return nil, err
		}
		for _, box := range listed {
			if basic.IsID(box.SandboxID) && box.Metadata[basic.MarkKey] == basic.MarkValue {
				records = append(records, recordOf(box))
			}
		}
		next := header.Get(e2bwire.HeaderNextToken)
		if next == "" {
			return records, nil
		}
		if next == query.Get("nextToken") || len(records) > maxListed {
			break
		}
		query.Set("nextToken", next)
	}
	return nil, p.unreachable(ctx, errors.New("its list of sandboxes does not end"))
}

func recordOf(box e2bwire.Sandbox) provider.Record {
	record := provider.Record{
		ID: box.SandboxID, Template: cmp.Or(box.Alias, box.TemplateID), Status: provider.Running, Metadata: basic.Unmarked(box.Metadata),
		Started: box.StartedAt.Time, Ends: box.EndAt.Time, CPUs: box.CPUCount, MemoryMB: box.MemoryMB,
	}
	switch state := provider.Status(box.State); state {
	case provider.Creating, provider.Paused, provider.Stopped, provider.Failed:
		record.Status = state
	}
	return record
}
