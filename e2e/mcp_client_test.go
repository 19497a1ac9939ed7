package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

var mcpClientScript = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(harness.SharedDir(), "mcp-client")
	if err := os.CopyFS(dir, os.DirFS("testdata/mcp")); err != nil {
		return "", err
	}
	if said, err := exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "@modelcontextprotocol/sdk@1.32.3").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, said)
	}
	return filepath.Join(dir, "client.mjs"), nil
})

type mcpObject = map[string]any

// mcpClient is the official TypeScript client, connected to a server.
type mcpClient struct {
	t       *testing.T
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

// connectMCP takes a url and a token, or else a server's entry in a client's settings.
func connectMCP(t *testing.T, p *harness.Project, server mcpObject) *mcpClient {
	script, err := mcpClientScript()
	require.NoError(t, err)
	argument, err := json.Marshal(server)
	require.NoError(t, err)
	c := &mcpClient{t: t, process: p.Command("node", script, string(argument))}
	c.process.Stderr = t.Output()
	c.in, err = c.process.StdinPipe()
	require.NoError(t, err)
	out, err := c.process.StdoutPipe()
	require.NoError(t, err)
	c.out = json.NewDecoder(out)
	require.NoError(t, c.process.Start())
	t.Cleanup(c.close)
	return c
}

func (c *mcpClient) close() {
	_ = c.in.Close()
	_ = c.process.Wait()
}

func (c *mcpClient) request(method string, params mcpObject, reply any) {
	c.t.Helper()
	require.NoError(c.t, json.NewEncoder(c.in).Encode([]any{method, params}))
	require.NoError(c.t, c.out.Decode(reply))
}

// call returns the JSON in a tool's result, and requires that the result is an error or not.
func (c *mcpClient) call(isError bool, tool string, arguments mcpObject) (value mcpObject) {
	c.t.Helper()
	var result struct {
		IsError bool
		Content []struct{ Text string }
	}
	c.request("callTool", mcpObject{"name": tool, "arguments": arguments}, &result)
	require.Len(c.t, result.Content, 1)
	text := result.Content[0].Text
	require.Equal(c.t, isError, result.IsError, text)
	require.NoError(c.t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func (c *mcpClient) ok(tool string, arguments mcpObject) mcpObject {
	c.t.Helper()
	return c.call(false, tool, arguments)
}

func (c *mcpClient) fails(tool string, arguments mcpObject) mcpObject {
	c.t.Helper()
	return c.call(true, tool, arguments)
}
