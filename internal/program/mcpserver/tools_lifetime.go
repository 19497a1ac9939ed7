package mcpserver

import (
	"cmp"
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

type createInput struct {
	Template string            `json:"template,omitempty" jsonschema:"a template or an image, if not the server's default"`
	Timeout  float64           `json:"timeout,omitempty" jsonschema:"seconds that the sandbox lives after its last use"`
	Envs     map[string]string `json:"envs,omitempty" jsonschema:"variables for every command"`
}

func (c *client) createSandbox(ctx context.Context, in createInput) (any, error) {
	timeout, err := operate.Seconds(in.Timeout)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err = c.create(ctx, provider.CreateRequest{Template: in.Template, Timeout: timeout, Env: in.Envs})
	return map[string]any{"sandbox_id": c.defaultID, "status": provider.Running}, err
}

func (c *client) killSandbox(ctx context.Context, in target) (any, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	id := cmp.Or(in.SandboxID, c.defaultID)
	if id == "" {
		return nil, &provider.Error{Code: provider.CodeNoSandbox, Message: "there is no default sandbox", Suggestion: "give a sandbox_id"}
	}
	err := c.kill(ctx, id)
	if err != nil && (c.leases[id] == nil || !provider.Is(err, provider.CodeNoSandbox)) {
		return nil, err
	}
	c.forget(id)
	return map[string]any{"success": true, "sandbox_id": id}, nil
}
