package userconfig

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	// MCPToken is the key of the MCP server's bearer token.
	MCPToken = "mcp.token"
	// Provider is the key of the default provider's id.
	Provider = "provider"
	// TemplateIndex is the key of the address of an index of templates.
	TemplateIndex = "template_index"
	// DefaultMCPPort is where the MCP server listens.
	DefaultMCPPort = 9000

	// anyName stands in a key for a name that the user chooses.
	anyName = "NAME"
)

// setting describes a key. Its dots are the levels of config.yml.
type setting struct {
	key       string
	byDefault string
	// fromEnvironment lets the key's Variable override the file.
	fromEnvironment bool
	secret          bool
	// stored returns the file's values by what anyName stands for, which is "" in a key without it.
	stored func(Config) map[string]string
	// check, if set, returns what the value should be like.
	check func(text string) error
}

func settings() []setting {
	return []setting{
		{key: Provider, byDefault: provider.Default, fromEnvironment: true, stored: single(func(c Config) string { return c.Provider })},
		{key: "template", byDefault: provider.DefaultTemplate, fromEnvironment: true, stored: single(func(c Config) string { return c.Template })},
		{key: "timeout", byDefault: fmt.Sprint(provider.DefaultTimeout.Seconds()), fromEnvironment: true, stored: single(func(c Config) string { return c.Timeout }), check: checkSeconds},
		{key: "mcp.port", byDefault: strconv.Itoa(DefaultMCPPort), fromEnvironment: true, stored: single(func(c Config) string { return c.MCP.Port }), check: checkPort},
		{key: MCPToken, fromEnvironment: true, secret: true, stored: single(func(c Config) string { return c.MCP.Token })},
		{key: "dns", stored: single(func(c Config) string { return c.DNS }), check: func(text string) error { return Config{DNS: text}.validate() }},
		{key: "secrets.NAME.command", secret: true, stored: Config.secretCommands},
		{key: "shortcuts.NAME", stored: func(c Config) map[string]string { return c.Shortcuts }, check: checkWords},
		{key: TemplateIndex, fromEnvironment: true, stored: single(func(c Config) string { return c.TemplateIndex })},
	}
}

func single(field func(Config) string) func(Config) map[string]string {
	return func(c Config) map[string]string { return map[string]string{"": field(c)} }
}

func (c Config) secretCommands() map[string]string {
	commands := map[string]string{}
	for name, secret := range c.Secrets {
		commands[name] = secret.Command
	}
	return commands
}

func checkSeconds(text string) error {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 && seconds <= provider.MaxTimeout.Seconds() {
		return nil
	}
	return fmt.Errorf("give a number of seconds above 0 and at most %g", provider.MaxTimeout.Seconds())
}

func checkPort(text string) error {
	if _, err := strconv.ParseUint(text, 10, 16); err != nil {
		return errors.New("give a port from 0 to 65535")
	}
	return nil
}

func checkWords(text string) error {
	if words, err := shellwords.Split(text); err != nil || len(words) == 0 || words[0] == "agentbox" {
		return errors.New("give the words that follow `agentbox`, with quotes closed and shell operators in quotes")
	}
	return nil
}

// findSetting also returns what anyName stands for.
func findSetting(key string) (setting, string, error) {
	var known []string
	for _, s := range settings() {
		known = append(known, s.key)
		prefix, suffix, named := strings.Cut(s.key, anyName)
		name := strings.TrimSuffix(strings.TrimPrefix(key, prefix), suffix)
		if prefix+name+suffix == key && (named && ascii.IsName(name, ascii.Alphanumeric+"_", "-") || !named && name == "") {
			return s, name, nil
		}
	}
	return setting{}, "", provider.Invalid(fmt.Sprintf("%q is not a setting", key), "use one of "+strings.Join(known, ", ")+", where NAME has letters, digits, _ and -")
}

// Variable names the environment variable of a key.
func Variable(key string) string {
	return "AGENTBOX_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// Source is where a value comes from.
type Source string

// The sources, from the strongest. A flag comes before them all.
const (
	FromEnvironment Source = "environment"
	FromFile        Source = "file"
	FromDefault     Source = "default"
)

// Value is the value of a key that is in effect.
type Value struct {
	Key    string `json:"key"`
	Text   string `json:"value"`
	Source Source `json:"source"`
}

// Get returns a key's value, and refuses one that cannot be used.
func (c Config) Get(key string) (Value, error) {
	s, name, err := findSetting(key)
	if err != nil {
		return Value{}, err
	}
	value, where := s.value(c, name), key+" in config.yml"
	if value.Source == FromEnvironment {
		where = "$" + Variable(key)
	}
	return value, s.checked(where, value.Text)
}

// List returns every value, with secrets masked.
func (c Config) List() (values []Value) {
	for _, s := range settings() {
		for _, name := range slices.Sorted(maps.Keys(s.stored(c))) {
			value := s.value(c, name)
			if s.secret && value.Text != "" {
				value.Text = "***"
			}
			values = append(values, value)
		}
	}
	return values
}

// value takes a blank value for none.
func (s setting) value(c Config, name string) Value {
	key := strings.Replace(s.key, anyName, name, 1)
	if text := strings.TrimSpace(os.Getenv(Variable(key))); s.fromEnvironment && text != "" {
		return Value{key, text, FromEnvironment}
	}
	if text := strings.TrimSpace(s.stored(c)[name]); text != "" {
		return Value{key, text, FromFile}
	}
	return Value{key, s.byDefault, FromDefault}
}

func (s setting) checked(where, text string) error {
	if text == "" || s.check == nil {
		return nil
	}
	if err := s.check(text); err != nil {
		message := err.Error()
		if _, advice, found := strings.Cut(message, "; "); found {
			message = advice
		}
		return provider.Invalid(fmt.Sprintf("%s cannot be %q", where, text), message)
	}
	return nil
}
