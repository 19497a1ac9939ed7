// Package opensandbox keeps programs' sandboxes on an OpenSandbox server.
//
// It uses the SDK's plain clients and not its Sandbox type, which posts
// metrics, and sends the key to whatever address the server names.
package opensandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	// shortestTimeout is the least that the server takes for a new sandbox.
	shortestTimeout = time.Minute

	pageSize, maxPages = 100, 200
)

// Definition describes the provider.
func Definition() provider.Definition {
	return provider.Definition{
		ID: "opensandbox", Name: "OpenSandbox", Description: "Containers or pods of an OpenSandbox server", Features: features(), Open: open,
		Fields: []provider.Field{
			{Key: "domain", Required: true, Env: []string{"OPEN_SANDBOX_DOMAIN"}, Description: "the server, as HOST:PORT or a URL"},
			{
				Key: "protocol", Type: provider.TypeEnum, Choices: []string{"https", "http"}, Env: []string{"OPEN_SANDBOX_PROTOCOL"},
				Description: "for a domain that is no URL; the default is https, and http on this machine",
			},
			{Key: "api_key", Secret: true, Credential: true, Env: []string{"OPEN_SANDBOX_API_KEY"}, Description: "the server's key, if it has one"},
			{Key: "image", Default: "python:3.13", Description: "the image of the template base"},
		},
	}
}

func features() []provider.Feature {
	return []provider.Feature{
		provider.FeatureLifecycle, provider.FeatureTimeout, provider.FeaturePause, provider.FeatureExec, provider.FeatureStream,
		provider.FeatureTerminal, provider.FeatureFiles, provider.FeatureTransfer, provider.FeaturePortURL,
	}
}

func (*server) Features() []provider.Feature { return features() }

func (s *server) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	var err error
	if request.Metadata, err = basic.Marked(request.Metadata); err != nil {
		return nil, err
	}
	created, err := s.lifecycleWithin(slowPatience).CreateSandbox(ctx, s.order(request))
	if err != nil {
		return nil, provider.WithCode(provider.CodeCreate, s.explain(err))
	}
	if !basic.IsID(created.ID) {
		return nil, s.odd("an id that is none")
	}
	box := s.sandbox(created.ID)
	err = box.awaitReady(ctx)
	if err == nil && request.Timeout < shortestTimeout {
		err = box.SetTimeout(ctx, request.Timeout)
	}
	if err != nil {
		_ = box.Kill(context.WithoutCancel(ctx)) // or else its timeout ends it
		return nil, provider.WithCode(provider.CodeCreate, err)
	}
	return box, nil
}

func (s *server) order(request provider.CreateRequest) sdk.CreateSandboxRequest {
	order := sdk.CreateSandboxRequest{
		Image: &sdk.ImageSpec{URI: request.Template}, Entrypoint: sdk.DefaultEntrypoint, Env: request.Env,
		Timeout:  new(int(math.Ceil(max(request.Timeout, shortestTimeout).Seconds()))),
		Metadata: request.Metadata,
		ResourceLimits: sdk.ResourceLimits{
			"cpu": fmt.Sprintf("%.0fm", math.Ceil(cmp.Or(request.CPUs, 1)*1000)), "memory": fmt.Sprintf("%dMi", cmp.Or(request.MemoryMB, 2048)),
		},
	}
	if request.Template == provider.DefaultTemplate {
		order.Image.URI = s.image
	}
	if request.Offline {
		order.NetworkPolicy = &sdk.NetworkPolicy{DefaultAction: "deny"}
	}
	return order
}

func (s *server) Connect(ctx context.Context, id string) (provider.Sandbox, error) {
	if !basic.IsID(id) {
		return nil, provider.NoSandbox(id)
	}
	box := s.sandbox(id)
	if _, err := box.Record(ctx); err != nil {
		return nil, err
	}
	return box, nil
}

func (s *server) List(ctx context.Context) ([]provider.Record, error) {
	// By id, since pages shift when a sandbox is made meanwhile.
	found := map[string]provider.Record{}
	for page := 1; page <= maxPages; page++ {
		listed, err := s.lifecycle.ListSandboxes(ctx, sdk.ListOptions{Metadata: map[string]string{basic.MarkKey: basic.MarkValue}, Page: page, PageSize: pageSize})
		if err != nil {
			return nil, s.explain(err)
		}
		for _, info := range listed.Items[:min(len(listed.Items), pageSize)] {
			if record := recordOf(info); record.Status != provider.Stopped && basic.IsID(info.ID) && info.Metadata[basic.MarkKey] == basic.MarkValue {
				found[info.ID] = record
			}
		}
		if !listed.Pagination.HasNextPage {
			return slices.Collect(maps.Values(found)), nil
		}
	}
	return nil, s.odd(fmt.Sprintf("more than %d sandboxes", pageSize*maxPages))
}

func recordOf(info sdk.SandboxInfo) provider.Record {
	record := provider.Record{ID: info.ID, Template: info.SnapshotID, Status: provider.Creating, Metadata: basic.Unmarked(info.Metadata), Started: info.CreatedAt}
	if info.Image != nil {
		record.Template = info.Image.URI
	}
	if info.ExpiresAt != nil {
		record.Ends = *info.ExpiresAt
	}
	switch info.Status.State {
	case sdk.StateRunning:
		record.Status = provider.Running
	case sdk.StatePausing, sdk.StatePaused:
		record.Status = provider.Paused
	case sdk.StateStopping, sdk.StateTerminated:
		record.Status = provider.Stopped
	case sdk.StateFailed:
		record.Status = provider.Failed
	case sdk.StatePending:
	}
	return record
}
