// Package interpreter runs code in a sandbox, either once or in a context that keeps its variables.
package interpreter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// DefaultTimeout is how long code may run.
	DefaultTimeout = 30 * time.Second
	// timeoutStatus is the exit code of code that was stopped, as with timeout(1).
	timeoutStatus  = 124
	maxOutputFiles = 100
)

// Request is code to run. Zero values mean the defaults.
type Request struct {
	Code, Language string
	// ContextID, if set, decides the language. Without it, Python runs in the sandbox's default context, and other languages keep no state.
	ContextID string
	// Env holds for this run only.
	Env     map[string]string
	Timeout time.Duration
}

// Result is code that has ended. An exception and a timeout are no error: they set ExitCode, and are told in Stderr.
type Result struct {
	// Text shows the value of the last expression, in a context.
	Text     string `json:"text"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exit_code"`
	// OutputFiles are the files directly in the working folder that are new or changed.
	OutputFiles []File `json:"output_files"`
	// ExecutionTime is in seconds.
	ExecutionTime float64 `json:"execution_time"`
	// Truncated means that an output was longer than operate.MaxOutput.
	Truncated bool `json:"truncated,omitempty"`
	TimedOut  bool `json:"timed_out,omitempty"`
}

// File is a file that code wrote.
type File struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// Run runs code to its end. Runs in one context take turns.
func Run(ctx context.Context, box provider.Sandbox, request Request) (Result, error) {
	request.Timeout = cmp.Or(request.Timeout, DefaultTimeout)
	if _, err := (provider.CreateRequest{Env: request.Env, Timeout: request.Timeout}).Checked(); err != nil {
		return Result{}, err
	}
	language, err := findLanguage(request.Language)
	if err = cmp.Or(provider.Require(box, provider.FeatureCode), err); err != nil {
		return Result{}, err
	}
	if request.ContextID == "" && language.name != python {
		return observe(ctx, box, ".", request, func() (Result, error) { return runOnce(ctx, box, language, request) })
	}
	id := cmp.Or(request.ContextID, defaultID)
	release, err := takeTurn(ctx, box, id)
	if err != nil {
		return Result{}, err
	}
	defer release()
	c, err := find(ctx, box, id)
	if id == defaultID && provider.Is(err, provider.CodeMissing) {
		c, err = Context{ID: id}.start(ctx, box)
	}
	if err != nil {
		return Result{}, err
	}
	return observe(ctx, box, cmp.Or(c.Dir, "."), request, func() (Result, error) { return c.exchange(ctx, box, request) })
}

func runOnce(ctx context.Context, box provider.Sandbox, language language, request Request) (Result, error) {
	exec := wire.Exec{Argv: operate.Shell(request.Code), Timeout: request.Timeout}
	var stdin io.Reader
	if language.script != nil {
		exec.Argv, stdin = language.script, strings.NewReader(request.Code)
	}
	for name, value := range request.Env {
		exec.Env = append(exec.Env, name+"="+value)
	}
	ran, err := operate.Run(ctx, box, exec, stdin)
	return Result{Stdout: string(ran.Stdout), Stderr: string(ran.Stderr), ExitCode: ran.Exit.Status, Truncated: ran.Cut, TimedOut: ran.Exit.TimedOut}, err
}

// observe adds to the result of run what is seen from outside.
func observe(ctx context.Context, box provider.Files, dir string, request Request, run func() (Result, error)) (Result, error) {
	// A folder that cannot be listed has no files to report.
	before, _ := box.List(ctx, wire.FileRequest{Path: dir})
	began := time.Now()
	result, err := run()
	if err != nil {
		return Result{}, err
	}
	result.ExecutionTime = time.Since(began).Seconds()
	if result.TimedOut {
		result.ExitCode = timeoutStatus
		result.Stderr += fmt.Sprintf("\nStopped at the timeout of %g seconds.\n", request.Timeout.Seconds())
	}
	after, _ := box.List(ctx, wire.FileRequest{Path: dir})
	result.OutputFiles = changedFiles(before, after)
	return result, nil
}

func changedFiles(before, after []wire.Entry) []File {
	known := map[string]wire.Entry{}
	for _, entry := range before {
		known[entry.Path] = entry
	}
	files := []File{}
	for _, entry := range after {
		if old := known[entry.Path]; entry.Mode.IsRegular() && (old.Size != entry.Size || !old.Modified.Equal(entry.Modified)) {
			files = append(files, File{Name: path.Base(entry.Path), Path: entry.Path, Size: entry.Size})
		}
	}
	return files[:min(len(files), maxOutputFiles)]
}
