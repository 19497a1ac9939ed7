package interpreter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// tagPrefix starts a kernel's tag, which goes on with LANGUAGE:ID. The sandbox's list of processes is thus the only record of its contexts.
	tagPrefix = "code-context:"
	// defaultID names the context of Python code that asks for none.
	defaultID = "default"
)

// Context is a process in a sandbox that keeps variables between runs.
type Context struct {
	ID       string `json:"context_id"`
	Language string `json:"language"`
	// Dir is the folder in which it started.
	Dir string `json:"cwd"`
	pid int
}

// Create starts a context. An empty language is Python, and an empty dir the sandbox's working folder.
func Create(ctx context.Context, box provider.Sandbox, language, dir string) (Context, error) {
	return Context{ID: strings.ToLower(rand.Text()[:12]), Language: language, Dir: dir}.start(ctx, box)
}

// List returns the sandbox's contexts, oldest first.
func List(ctx context.Context, box provider.Sandbox) ([]Context, error) {
	if err := provider.Require(box, provider.FeatureCode); err != nil {
		return nil, err
	}
	processes, err := box.Processes(ctx)
	contexts := []Context{}
	for _, process := range processes {
		if rest, isKernel := strings.CutPrefix(process.Tag, tagPrefix); isKernel && process.Exit == nil {
			language, id, _ := strings.Cut(rest, ":")
			contexts = append(contexts, Context{ID: id, Language: language, Dir: process.Dir, pid: process.PID})
		}
	}
	return contexts, err
}

// Restart empties a context, and ends the code that runs in it.
func Restart(ctx context.Context, box provider.Sandbox, id string) error {
	c, err := find(ctx, box, id)
	if err == nil {
		err = c.kill(ctx, box)
	}
	if err == nil {
		_, err = c.start(ctx, box)
	}
	return err
}

// Delete ends a context, and the code that runs in it.
func Delete(ctx context.Context, box provider.Sandbox, id string) error {
	c, err := find(ctx, box, id)
	if err != nil {
		return err
	}
	return c.kill(ctx, box)
}

func find(ctx context.Context, box provider.Sandbox, id string) (Context, error) {
	contexts, err := List(ctx, box)
	if err != nil {
		return Context{}, err
	}
	if i := slices.IndexFunc(contexts, func(c Context) bool { return c.ID == id }); i >= 0 {
		return contexts[i], nil
	}
	return Context{}, &provider.Error{Code: provider.CodeMissing, Message: fmt.Sprintf("there is no context %q", id), Suggestion: "its process may have ended; create another"}
}

func (c Context) start(ctx context.Context, box provider.Sandbox) (Context, error) {
	language, err := findLanguage(c.Language)
	if err = cmp.Or(provider.Require(box, provider.FeatureCode), err); err != nil {
		return Context{}, err
	}
	if language.kernel == nil {
		return Context{}, provider.Invalid(language.name+" code keeps no state", "run it without a context, or use python or javascript")
	}
	process, err := box.Start(ctx, wire.Exec{Argv: language.kernel, Dir: []byte(c.Dir), Keep: true, Tag: tagPrefix + language.name + ":" + c.ID})
	if err != nil {
		return Context{}, provider.WithCode(provider.CodeExec, err)
	}
	process.HangUp()
	return find(ctx, box, c.ID)
}

// kill returns once the kernel has ended.
func (c Context) kill(ctx context.Context, box provider.Sandbox) error {
	process, err := box.Follow(ctx, wire.Follow{PID: c.pid})
	if err != nil {
		return err
	}
	defer process.HangUp()
	if err := box.Signal(ctx, c.pid, syscall.SIGKILL); err != nil && !errors.Is(err, wire.ErrNoProcess) {
		return err
	}
	_, err = process.Wait(provider.Output{Stdout: io.Discard, Stderr: io.Discard})
	return err
}

// busy has a channel for each context in use, which is closed after that use.
var busy sync.Map

// takeTurn waits until no other code of this process runs in a context.
func takeTurn(ctx context.Context, box provider.Sandbox, id string) (release func(), err error) {
	key, done := [2]string{box.ID(), id}, make(chan struct{})
	for {
		other, taken := busy.LoadOrStore(key, done)
		if !taken {
			return func() { busy.Delete(key); close(done) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
