package programcmd

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// confirm asks only a person: a program means what it says.
func (a *app) confirm(ctx context.Context, yes bool, question string) error {
	if yes || a.out.JSON || !a.Interactive() {
		return nil
	}
	if yes, err := a.Confirm(ctx, ui.OneLine(question), false); yes || err != nil {
		return err
	}
	return errors.New("nothing was changed; answer yes, or add --yes")
}

// requireValue keeps a secret out of the shell's history and off the screen.
func (a *app) requireValue(ctx context.Context, key string) (text string, err error) {
	if !ui.IsTerminal(a.In) {
		var piped []byte
		piped, err = ui.Await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.In, textfile.MaxSize+1)) })
		text = string(piped)
	} else if !a.out.JSON {
		text, err = a.askSecret(ctx, key)
	}
	if err == nil && strings.TrimSpace(text) == "" {
		err = provider.Invalid("no value was given for "+key, "pass one as an argument or on stdin")
	}
	return text, err
}

func (a *app) askSecret(ctx context.Context, label string) (string, error) {
	return a.AskSecret(ctx, "Value for "+ui.OneLine(label)+" (not shown): ")
}
