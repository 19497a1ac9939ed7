package netrule

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Action is what a Choice does with the connections that it matches.
type Action string

// The actions, as the commands and the file spell them.
const (
	Allow Action = "allow"
	Deny  Action = "deny"
)

// Choice is the lasting result of one `net allow` or `net deny`.
type Choice struct {
	Action Action
	Rule   Rule
}

// Matches reports whether the choice decides the target. A denial with no port covers every port.
func (c Choice) Matches(target Target) bool {
	if c.Action == Deny && c.Rule.Port == 0 {
		return c.Rule.MatchesHost(target.Host)
	}
	return c.Rule.Matches(target)
}

// Store is a file of choices, oldest first. No sandbox can reach it, so it needs no approval.
type Store string

// GlobalStore holds the choices for every project.
func GlobalStore(st state.Dir) Store { return Store(st.Path("network", "rules")) }

// ProjectStore holds one project's choices, which come before the global ones.
func ProjectStore(dir state.ProjectDir) Store { return Store(dir.Path("network", "rules")) }

// Dir is the folder to watch for changes.
func (s Store) Dir() string { return filepath.Dir(string(s)) }

// Read returns the choices, oldest first.
func (s Store) Read() ([]Choice, error) {
	text, err := textfile.ReadFile(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var choices []Choice
	for _, line := range textfile.Lines(text) {
		words := strings.Fields(line.Text)
		action := Action(words[0])
		if len(words) != 2 || action != Allow && action != Deny {
			return nil, fmt.Errorf("%s:%d: write `allow HOST` or `deny HOST`, or delete the line", s, line.Number)
		}
		rule, err := ParseRule(words[1])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", s, line.Number, err)
		}
		choices = append(choices, Choice{Action: action, Rule: rule})
	}
	return choices, nil
}

// Add records the newest choice for each rule, in place of an earlier one.
func (s Store) Add(action Action, rules []Rule) error {
	return s.update(func(choices []Choice) ([]Choice, error) {
		for _, rule := range rules {
			choices = append(without(choices, rule), Choice{Action: action, Rule: rule})
		}
		return choices, nil
	})
}

// ErrNoChoice means that a store holds nothing for a rule.
var ErrNoChoice = errors.New("no `net allow` or `net deny` names it")

// Remove takes back the choices for all the rules, or for none.
func (s Store) Remove(rules []Rule) error {
	return s.update(func(choices []Choice) ([]Choice, error) {
		kept := slices.Clone(choices)
		for _, rule := range rules {
			if !slices.ContainsFunc(choices, func(c Choice) bool { return c.Rule == rule }) {
				return nil, fmt.Errorf("cannot forget %s: %w", rule, ErrNoChoice)
			}
			kept = without(kept, rule)
		}
		return kept, nil
	})
}

func without(choices []Choice, rule Rule) []Choice {
	return slices.DeleteFunc(choices, func(c Choice) bool { return c.Rule == rule })
}

func (s Store) update(change func([]Choice) ([]Choice, error)) error {
	lock, err := statefile.Lock(string(s) + ".lock")
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", s, err)
	}
	defer lock.Close()

	choices, err := s.Read()
	if err != nil {
		return err
	}
	if choices, err = change(choices); err != nil {
		return err
	}
	text := bytes.NewBufferString("# Written by `agentbox net allow` and `net deny`. The last line that matches decides.\n")
	for _, choice := range choices {
		fmt.Fprintln(text, choice.Action, choice.Rule)
	}
	if text.Len() > textfile.MaxSize {
		return fmt.Errorf("%s would grow past %d MiB; use *.wildcards, or `agentbox net forget`", s, textfile.MaxSize>>20)
	}
	return statefile.Write(string(s), text.Bytes())
}
