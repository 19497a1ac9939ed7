package exchange

import (
	"context"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Variables turns a request's map into the entries of wire.Exec.
func Variables(values map[string]string) (entries []string, err error) {
	for name, value := range values {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries, provider.CheckVariables(values)
}

// Terminal puts all of a process's standard files on one terminal.
func Terminal(size wire.Size) *wire.Terminal {
	return &wire.Terminal{Size: size, Stdin: true, Stdout: true, Stderr: true}
}

// Wait follows a process until it exits, or its client leaves.
func Wait(ctx context.Context, process provider.Process, output provider.Output) (wire.Exit, error) {
	defer context.AfterFunc(ctx, process.HangUp)()
	return process.Wait(output)
}

// WatchDepth is the depth of a wire.FileRequest for a watch.
func WatchDepth(recursive bool) int {
	if recursive {
		return 2
	}
	return 1
}
