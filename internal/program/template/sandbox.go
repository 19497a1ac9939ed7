package template

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// Label holds an image's manifest as JSON, so that a pushed image is a whole template.
	Label = "agentbox.template"
	// pathInSandbox keeps a sandbox's commands the same when its template is rebuilt or deleted.
	pathInSandbox = "/etc/agentbox/template.json"

	defaultReadyTimeout = time.Minute
	maxProbePause       = 500 * time.Millisecond
	keptOutput          = 2000
)

// Encode returns the manifest as an image and a sandbox hold it.
func (m Manifest) Encode() []byte {
	data, _ := json.Marshal(m) // Validate has refused the numbers that JSON lacks
	return data
}

// Decode is the reverse of Encode, for data that anybody may have written.
func Decode(data []byte) (m Manifest, err error) {
	if len(data) > 4*MaxFileSize {
		return m, Invalid(errors.New("it is too large"))
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, Invalid(err)
	}
	return m, m.Validate()
}

// Files are what a sandbox of the template gets at its start.
func (m Manifest) Files() []wire.File {
	if len(m.Commands) == 0 {
		return nil
	}
	return []wire.File{{Path: pathInSandbox, Data: m.Encode()}}
}

// CommandsOf returns the commands of the template that a sandbox was made from.
func CommandsOf(ctx context.Context, box provider.Files) (Commands, error) {
	file, err := box.ReadFile(ctx, wire.FileRequest{Path: pathInSandbox})
	if errors.Is(err, fs.ErrNotExist) {
		return Commands{}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4*MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	return m.Commands, err
}

// Launch runs the start command in a new sandbox and waits until it is ready. Its lifetime counts from then.
func (m Manifest) Launch(ctx context.Context, box provider.Sandbox, lifetime time.Duration) error {
	if m.Start.IsZero() && m.Ready.IsZero() {
		return nil
	}
	limit := cmp.Or(time.Duration(m.ReadyTimeout*float64(time.Second)), defaultReadyTimeout)
	if err := box.SetTimeout(ctx, min(limit+lifetime, provider.MaxTimeout)); err != nil {
		return err
	}
	waiting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	output := &tail{}
	if !m.Start.IsZero() {
		argv, _ := m.Start.argv(nil, nil) // only a placeholder can be wrong
		process, err := box.Start(ctx, wire.Exec{Argv: argv, Keep: true, NoInput: true})
		if err != nil {
			return m.notReady(provider.CodeCreate, "start_cmd cannot run: "+err.Error(), output)
		}
		defer process.HangUp()
		go func() {
			// With status 0 it may have left a daemon behind.
			if exit, err := process.Wait(provider.Output{Stdout: output, Stderr: output}); err == nil && exit.Status != 0 {
				fail(m.notReady(provider.CodeCreate, fmt.Sprintf("start_cmd ended with status %d", exit.Status), output))
			}
		}()
	}
	if !m.Ready.IsZero() {
		if err := m.awaitReady(waiting, box, limit, output); err != nil {
			return cmp.Or(context.Cause(waiting), err)
		}
	}
	return box.SetTimeout(ctx, lifetime)
}

func (m Manifest) awaitReady(ctx context.Context, box provider.Processes, limit time.Duration, output *tail) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	argv, _ := m.Ready.argv(nil, nil)
	var said []byte
	for pause := 5 * time.Millisecond; ctx.Err() == nil; pause = min(pause*3/2, maxProbePause) {
		result, err := operate.Run(ctx, box, wire.Exec{Argv: argv, Timeout: limit}, nil)
		switch {
		case err == nil && result.Exit.Status == 0:
			return nil
		case err == nil:
			said = result.Stderr
		case ctx.Err() == nil:
			return m.notReady(provider.CodeCreate, "ready_cmd cannot run: "+err.Error(), output)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	_, _ = output.Write(said)
	return m.notReady(provider.CodeTimeout, fmt.Sprintf("ready_cmd did not succeed within ready_timeout, %g seconds", limit.Seconds()), output)
}

func (m Manifest) notReady(code provider.Code, why string, output *tail) error {
	message := "template " + m.Name + ": " + ui.OneLine(why)
	if last := output.String(); last != "" {
		message += "\n" + ui.Printable(last)
	}
	return &provider.Error{Code: code, Message: message, Suggestion: "correct " + FileName + " and build it again"}
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	data  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-keptOutput):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.TrimSpace(string(t.data))
}
