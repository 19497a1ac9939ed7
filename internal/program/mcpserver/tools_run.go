package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/interpreter"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxOutput is how many bytes of an output a model gets.
const maxOutput = 64 << 10

type codeInput struct {
	Code     string  `json:"code" jsonschema:"the source text"`
	Language string  `json:"language,omitempty" jsonschema:"python (the default), javascript, typescript, shell or r"`
	Timeout  float64 `json:"timeout,omitempty" jsonschema:"seconds until the code is stopped (30)"`
	target
}

type commandInput struct {
	Command string  `json:"command" jsonschema:"a shell command"`
	Cwd     string  `json:"cwd,omitempty" jsonschema:"where it runs, if not in the working folder"`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"seconds until the command is killed (60)"`
	target
}

type execution struct {
	Text        string             `json:"text,omitempty"`
	Stdout      string             `json:"stdout"`
	Stderr      string             `json:"stderr"`
	ExitCode    int                `json:"exit_code"`
	OutputFiles []interpreter.File `json:"output_files,omitzero"`
	TimedOut    bool               `json:"timed_out,omitempty"`
	Truncated   bool               `json:"truncated,omitempty"`
}

func (c *client) runCode(ctx context.Context, in codeInput) (any, error) {
	timeout, err := operate.Seconds(cmp.Or(in.Timeout, interpreter.DefaultTimeout.Seconds()))
	if err != nil {
		return nil, err
	}
	return c.use(ctx, in.SandboxID, timeout, func(box provider.Sandbox) (any, error) {
		ran, err := interpreter.Run(ctx, box, interpreter.Request{Code: in.Code, Language: in.Language, Timeout: timeout})
		return execution{Text: ran.Text, Stdout: ran.Stdout, Stderr: ran.Stderr, ExitCode: ran.ExitCode, OutputFiles: ran.OutputFiles, TimedOut: ran.TimedOut}.shortened(), err
	})
}

func (c *client) runCommand(ctx context.Context, in commandInput) (any, error) {
	timeout, err := operate.Seconds(cmp.Or(in.Timeout, operate.DefaultExecTimeout.Seconds()))
	if err != nil {
		return nil, err
	}
	return c.use(ctx, in.SandboxID, timeout, func(box provider.Sandbox) (any, error) {
		ran, err := operate.Run(ctx, box, wire.Exec{Argv: operate.Shell(in.Command), Dir: []byte(in.Cwd), Timeout: timeout}, nil)
		return execution{Stdout: string(ran.Stdout), Stderr: string(ran.Stderr), ExitCode: ran.Exit.Status, TimedOut: ran.Exit.TimedOut}.shortened(), err
	})
}

// shortened cuts out the middle of long outputs, since the cause of a failure is often at the end.
func (e execution) shortened() execution {
	for _, text := range []*string{&e.Text, &e.Stdout, &e.Stderr} {
		size := len(*text)
		if size <= maxOutput {
			continue
		}
		start, end := (*text)[:maxOutput/2], (*text)[size-maxOutput/2:]
		if size >= operate.MaxOutput { // its real end was not kept
			start, end = (*text)[:maxOutput], ""
		}
		note := fmt.Sprintf("\n[output cut here: the limit is %d KiB; write it to a file and read parts of that]\n", maxOutput>>10)
		*text, e.Truncated = strings.ToValidUTF8(start+note+end, "\uFFFD"), true
	}
	return e
}
