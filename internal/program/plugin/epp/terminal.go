package epp

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// wantsShell reports whether a request is for an interactive shell, which is all that pty.open can run.
// Any other command runs with no terminal.
func wantsShell(request wire.Exec) bool {
	if request.Terminal == nil || !request.Terminal.Stdin {
		return false
	}
	return len(request.Argv) == 0 || slices.Contains([]string{"sh", "bash"}, path.Base(request.Argv[0])) &&
		!slices.ContainsFunc(request.Argv[1:], func(flag string) bool { return flag != "-i" && flag != "-l" })
}

func sizeParams(size wire.Size) params {
	return params{"cols": cmp.Or(size.Cols, 80), "rows": cmp.Or(size.Rows, 24)}
}

func (c *command) openTerminal(ctx context.Context) error {
	if c.request.User != "" || len(c.request.Dir) > 0 {
		return provider.Unsupported("choosing a terminal's user or folder").Instead("leave them out, and use su or cd in the terminal")
	}
	return c.open(ctx, provider.FeatureTerminal, request{method: "pty.open", params: c.box.with(sizeParams(c.request.Terminal.Size))})
}

func (c *command) terminalCall(ctx context.Context, method string, in params) error {
	r := c.remote.Load()
	in["process_id"] = r.stream.id
	return aboutProcess(r.conn.call(ctx, request{method: method, params: c.box.with(in)}, nil))
}

func (s *sandbox) Resize(ctx context.Context, pid int, size wire.Size) error {
	if c := s.command(pid); c != nil && c.isTerminal {
		return c.terminalCall(ctx, "pty.resize", sizeParams(size))
	}
	return provider.Unsupported("resizing a terminal that this connection did not open")
}
