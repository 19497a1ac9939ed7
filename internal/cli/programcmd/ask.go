package programcmd

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// confirm asks only a person: a program means what it says.
func (a *app) confirm(yes bool, question string) error {
	if yes || a.out.JSON || !a.Interactive() {
		return nil
	}
	if yes, err := a.Confirm(ui.OneLine(question), false); yes || err != nil {
		return err
	}
	return errors.New("nothing was changed; answer yes, or add --yes")
}

func (a *app) requireValue(key string) (string, error) {
	text, err := a.readValue(key)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		err = provider.Invalid("no value was given for "+key, "pass one as an argument or on stdin")
	}
	return string(text), err
}

// readValue keeps a secret out of the shell's history and off the screen.
func (a *app) readValue(key string) ([]byte, error) {
	if !ui.IsTerminal(a.In) {
		return io.ReadAll(io.LimitReader(a.In, textfile.MaxSize+1))
	}
	if a.out.JSON {
		return nil, nil
	}
	fmt.Fprintf(a.Err, "Value for %s (not shown): ", ui.OneLine(key))
	defer fmt.Fprintln(a.Err)
	return term.ReadPassword(int(a.In.Fd()))
}
