package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (s *Server) addTools() {
	s.mcp.AddReceivingMiddleware(withCodes)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	add(s, (*client).createSandbox, &mcp.Tool{Name: "create_sandbox", Description: "Start a new sandbox, and make it the default. The other tools start one by themselves."})
	add(s, (*client).runCode, &mcp.Tool{Name: "run_code", Description: "Run code in a sandbox. Python keeps its variables between calls, and returns the value of its last expression as text."})
	add(s, (*client).runCommand, &mcp.Tool{Name: "run_command", Description: "Run a shell command in a sandbox, with no input. To leave a server running, use `setsid COMMAND >log 2>&1 &`."})
	add(s, (*client).readFile, &mcp.Tool{Name: "read_file", Description: "Read a file in a sandbox.", Annotations: readOnly})
	add(s, (*client).writeFile, &mcp.Tool{Name: "write_file", Description: "Write a text file in a sandbox, and create its folders."})
	add(s, (*client).listFiles, &mcp.Tool{Name: "list_files", Description: "List a folder in a sandbox.", Annotations: readOnly})
	add(s, (*client).killSandbox, &mcp.Tool{Name: "kill_sandbox", Description: "End a sandbox, and delete its files."})
}

// target is the parameter that most tools have.
type target struct {
	SandboxID string `json:"sandbox_id,omitempty" jsonschema:"the sandbox, if not the default one"`
}

type failure struct {
	Error      string `json:"error"`
	Suggestion string `json:"suggestion,omitempty"`
}

// add offers a tool, whose result is one text that holds JSON.
func add[In any](s *Server, call func(*client, context.Context, In) (any, error), tool *mcp.Tool) {
	mcp.AddTool(s.mcp, tool, func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		value, err := call(s.clientOf(request.Session), ctx, in)
		if err != nil {
			return nil, nil, provider.Classify(err)
		}
		ran, _ := value.(execution)
		content, err := asJSON(value)
		return &mcp.CallToolResult{Content: content, IsError: ran.ExitCode != 0}, nil, err
	})
}

// withCodes gives every failure of a tool one form. One with no code is the SDK's refusal of the arguments.
func withCodes(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		called, _ := result.(*mcp.CallToolResult)
		if err != nil || called == nil || called.GetError() == nil {
			return result, err
		}
		coded, isOurs := errors.AsType[*provider.Error](called.GetError())
		if !isOurs {
			coded = provider.Invalid(called.GetError().Error(), "give the arguments that the tool's input schema describes")
		}
		called.Content, err = asJSON(failure{fmt.Sprintf("[%s] %s", coded.Code, coded.Message), coded.Suggestion})
		return called, err
	}
}

func asJSON(value any) ([]mcp.Content, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a model reads it
	err := encoder.Encode(value)
	return []mcp.Content{&mcp.TextContent{Text: string(bytes.TrimSpace(text.Bytes()))}}, err
}
