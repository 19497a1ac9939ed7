package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"mvdan.cc/sh/v3/syntax"

	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// AnyAgent starts the line for agents that have none of their own.
const AnyAgent = "*"

const flagsTemplate = `# Arguments that go before the ones you type, one line per agent.
# The line that starts with * is for agents that have no line.
# Quote as in a shell. Nothing is expanded or run. A change applies to the next launch.
#
# claude --dangerously-skip-permissions
# codex --dangerously-bypass-approvals-and-sandbox
# copilot --allow-all
# gemini --approval-mode=yolo
`

// Flags maps an agent's name, or AnyAgent, to its arguments.
type Flags map[string][]string

// For returns the arguments that go before the typed ones.
func (f Flags) For(agent string) []string {
	if own, listed := f[agent]; listed {
		return own
	}
	return f[AnyAgent]
}

// ReadFlags reads the user's flags file. A missing file has no lines.
func ReadFlags(st state.Dir) (Flags, error) {
	text, err := textfile.ReadFile(st.AgentFlags())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	flags := Flags{}
	for _, line := range textfile.Lines(text) {
		if err := flags.add(line.Text); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; correct it with `agentbox agent flags` on the host", st.AgentFlags(), line.Number, err)
		}
	}
	return flags, nil
}

func (f Flags) add(line string) error {
	words, err := shellwords.Split(line)
	if parse := (syntax.ParseError{}); errors.As(err, &parse) {
		return fmt.Errorf("%s (put quotes around a word that holds any of ; & | < > ( ) or a quote)", parse.Text)
	} else if err != nil || len(words) == 0 {
		return err
	}
	name := words[0]
	if name != AnyAgent && !isAgentName(name) {
		return fmt.Errorf("a line starts with an agent's name or *, not %.64q", name)
	}
	if _, repeated := f[name]; repeated {
		return fmt.Errorf("%s has a line already", name)
	}
	if strings.ContainsRune(line, 0) {
		return errors.New("an argument cannot hold a NUL byte")
	}
	if strings.Contains(strings.Join(words, ""), textfile.Unreadable) {
		return errors.New("a character cannot be read (save the file as UTF-8)")
	}
	f[name] = words[1:]
	return nil
}

// CreateFlagsFile writes a flags file that holds only comments, unless there is one.
func CreateFlagsFile(st state.Dir) error {
	if _, err := os.Lstat(st.AgentFlags()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(st.AgentFlags()), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(st.AgentFlags(), []byte(flagsTemplate), 0o644)
}
