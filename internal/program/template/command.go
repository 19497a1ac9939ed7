package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Commands are a template's named commands.
type Commands map[string]Command

// Names returns the names in order.
func (c Commands) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Command is one of custom_commands.
type Command struct {
	Line        Line      `yaml:"cmd" json:"cmd"`
	Description string    `yaml:"description" json:"description"`
	Dir         string    `yaml:"cwd" json:"cwd,omitempty"`
	Env         Variables `yaml:"env" json:"env,omitempty"`
	Timeout     float64   `yaml:"timeout" json:"timeout,omitempty"`
	Args        []Arg     `yaml:"args" json:"args,omitempty"`
}

// Type is what an argument's value must be. An empty one is String.
type Type string

// The types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Float   Type = "float"
	Boolean Type = "boolean"
)

// Arg is a command's argument.
type Arg struct {
	Name        string `yaml:"name" json:"name"`
	Type        Type   `yaml:"type" json:"type,omitempty"`
	Required    bool   `yaml:"required" json:"required"`
	Default     Text   `yaml:"default" json:"default,omitempty"`
	Description string `yaml:"description" json:"description,omitempty"`
}

// Usage is the arguments in short, such as "path=STRING [count=INTEGER]".
func (c Command) Usage() string {
	words := make([]string, len(c.Args))
	for i, arg := range c.Args {
		if words[i] = arg.Name + "=" + strings.ToUpper(string(cmp.Or(arg.Type, String))); !arg.Required {
			words[i] = "[" + words[i] + "]"
		}
	}
	return strings.Join(words, " ")
}

func (c Command) check() error {
	if c.Line.IsZero() {
		return errors.New("cmd is missing")
	}
	faults := []error{c.Env.check("env"), checkSeconds("timeout", c.Timeout)}
	for i, arg := range c.Args {
		switch {
		case !consistsOf(arg.Name, wordCharacters) || arg.Name == "" || slices.ContainsFunc(c.Args[:i], arg.isNamesake):
			return fmt.Errorf("the argument %q needs a name of its own, of letters, digits and underscores", arg.Name)
		case !slices.Contains([]Type{"", String, Integer, Float, Boolean}, arg.Type):
			return fmt.Errorf("the type %q is none of string, integer, float and boolean", arg.Type)
		case arg.Default != "":
			_, err := arg.normal(string(arg.Default))
			faults = append(faults, err)
		}
	}
	for _, word := range strings.Fields(cmp.Or(string(c.Line.Script), strings.NewReplacer(`["`, "", `","`, " ", `"]`, "").Replace(c.Line.String()))) {
		name := strings.Trim(word, "{}")
		if word == "{"+name+"}" && isIdentifier(name) && !slices.ContainsFunc(c.Args, Arg{Name: name}.isNamesake) {
			faults = append(faults, fmt.Errorf("%s is not among args: declare it, or quote it", word))
		}
	}
	_, err := c.Line.argv(c.Args, nil)
	return errors.Join(append(faults, err)...)
}

func (a Arg) isNamesake(other Arg) bool { return a.Name == other.Name }

// normal checks a value, and gives it the spelling that any program reads alike: 010 is not octal.
func (a Arg) normal(value string) (string, error) {
	switch a.Type {
	case Integer:
		if number, err := strconv.ParseInt(value, 10, 64); err == nil {
			return strconv.FormatInt(number, 10), nil
		}
	case Float:
		if number, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return strconv.FormatFloat(number, 'f', -1, 64), nil
		}
	case Boolean:
		if truth, err := strconv.ParseBool(value); err == nil {
			return strconv.FormatBool(truth), nil
		}
	default:
		if !strings.ContainsRune(value, 0) {
			return value, nil
		}
	}
	return "", fmt.Errorf("%q is no %s, as the argument %s must be", value, cmp.Or(a.Type, String), a.Name)
}

// Request checks the given arguments, and returns what to run.
func (c Command) Request(given map[string]string) (wire.Exec, error) {
	wrong := func(message string) (wire.Exec, error) {
		return wire.Exec{}, provider.Invalid(ui.OneLine(message), ui.OneLine("the command takes "+cmp.Or(c.Usage(), "no arguments")))
	}
	for name := range given {
		if !slices.ContainsFunc(c.Args, Arg{Name: name}.isNamesake) {
			return wrong(fmt.Sprintf("there is no argument %q", name))
		}
	}
	values, env := map[string]string{}, c.Env.Pairs()
	for _, arg := range c.Args {
		value, isGiven := given[arg.Name]
		if !isGiven && arg.Required {
			return wrong("the argument " + arg.Name + " is missing")
		} else if !isGiven {
			value = string(arg.Default)
		}
		if isGiven || value != "" {
			var err error
			if value, err = arg.normal(value); err != nil {
				return wrong(err.Error())
			}
		}
		values[arg.Name], env = value, append(env, argPrefix+arg.Name+"="+value)
	}
	argv, argvErr := c.Line.argv(c.Args, values)
	timeout, err := operate.Seconds(c.Timeout)
	return wire.Exec{Argv: argv, Env: env, Dir: []byte(c.Dir), Timeout: cmp.Or(timeout, operate.DefaultExecTimeout)}, errors.Join(argvErr, err)
}
