package providers

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// FromChoice is the source of a value that came with one command or request.
const FromChoice userconfig.Source = "option"

// Option is a field with the value that is in effect.
type Option struct {
	provider.Field
	Value  string            `json:"value"`
	Source userconfig.Source `json:"source"`
	// Where names the source in an error.
	Where string `json:"-"`
}

// Variable names the environment variable of an option. No id holds two underscores, so no plugin can spell another provider's.
func Variable(id, key string) string {
	return "AGENTBOX_PROVIDER_" + strings.ToUpper(strings.ReplaceAll(id, "-", "_")+"__"+key)
}

// Options looks up each field: in the choice, the environment, the user's files, and last its default. The values are not checked.
func Options(st state.Dir, definition provider.Definition, choice Choice) ([]Option, error) {
	if len(definition.Fields) == 0 {
		return nil, nil
	}
	config, configErr := userconfig.Load(st)
	secrets, err := userconfig.LoadProviderSecrets(st)
	if err := errors.Join(configErr, err); err != nil {
		return nil, provider.WithCode(provider.CodeConfig, err)
	}
	var options []Option
	for _, field := range definition.Fields {
		option := Option{Field: field}
		offer := func(value string, source userconfig.Source, where string) {
			if option.Value == "" {
				option.Value, option.Source, option.Where = strings.TrimSpace(value), source, where
			}
		}
		offer(choice.Options[field.Key], FromChoice, "the option "+field.Key)
		if !field.Secret || !choice.redirects(definition) {
			for _, name := range append([]string{Variable(definition.ID, field.Key)}, field.Env...) {
				offer(os.Getenv(name), userconfig.FromEnvironment, "$"+name)
			}
			offer(secrets[definition.ID][field.Key], userconfig.FromFile, field.Key+" in "+st.ProviderSecrets())
			offer(config.Providers[definition.ID][field.Key], userconfig.FromFile, "providers."+definition.ID+"."+field.Key+" in "+st.Config())
		}
		offer(field.Default, userconfig.FromDefault, "the default of "+field.Key)
		options = append(options, option)
	}
	for key := range config.Providers[definition.ID] {
		// A slip of the pen in an address's key would send the secrets to the default address.
		if _, err := FindField(definition, key); err != nil && definition.Kind == provider.BuiltIn {
			return nil, provider.WithCode(provider.CodeConfig, fmt.Errorf("%s: %s", st.Config(), err.Error()))
		}
	}
	return options, nil
}

// Resolve returns the values that a provider is opened with.
func Resolve(st state.Dir, definition provider.Definition, choice Choice) (provider.Options, error) {
	if err := choice.check(definition); err != nil {
		return nil, err
	}
	options, err := Options(st, definition, choice)
	if err != nil {
		return nil, err
	}
	values := provider.Options{}
	for _, option := range options {
		if option.Value == "" {
			if option.Required {
				return nil, missing(definition.ID, option.Key, option.Key, option.Credential)
			}
			continue
		}
		if values[option.Key], err = checked(option.Field, option.Value, option.Where); err != nil {
			return nil, err
		}
	}
	var groups []string
	for _, group := range definition.AnyOf {
		if !slices.ContainsFunc(group, func(key string) bool { return values[key] == "" }) {
			return values, nil
		}
		groups = append(groups, strings.Join(group, " and "))
	}
	if len(groups) > 0 {
		return nil, missing(definition.ID, strings.Join(groups, ", or "), "KEY", true)
	}
	return values, nil
}

func missing(id, what, key string, credential bool) error {
	err := provider.Invalid(fmt.Sprintf("the provider %s needs %s", id, what), fmt.Sprintf("run `agentbox provider config %s set %s`", id, key))
	if credential {
		err.Code = provider.CodeCredentials
	}
	return err
}

// checked also makes a path absolute, since a plugin or a supervisor runs in another folder.
func checked(field provider.Field, text, where string) (string, error) {
	value, err := field.Check(text)
	if err != nil {
		return "", provider.Invalid(where+" has a value that cannot be used", err.Error())
	}
	if field.Type != provider.TypePath {
		return value, nil
	}
	if below, inHome := strings.CutPrefix(value, "~/"); inHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, below), err
	}
	return filepath.Abs(value)
}

// FindField refuses a key that the provider does not have.
func FindField(definition provider.Definition, key string) (provider.Field, error) {
	var keys []string
	for _, field := range definition.Fields {
		if field.Key == key {
			return field, nil
		}
		keys = append(keys, field.Key)
	}
	advice := "use one of " + strings.Join(keys, ", ")
	if keys == nil {
		advice = "it has none"
	}
	return provider.Field{}, provider.Invalid(fmt.Sprintf("the provider %s has no option %q", definition.ID, key), advice)
}

// SetOption checks and stores a value, or removes a blank one. It reports whether that changed anything.
func SetOption(st state.Dir, definition provider.Definition, key, value string) (bool, error) {
	field, err := FindField(definition, key)
	if value = strings.TrimSpace(value); err == nil && value != "" {
		value, err = checked(field, value, key)
	}
	if err != nil {
		return false, err
	}
	changed, err := userconfig.SetProviderOption(st, definition.ID, key, value, field.Secret)
	return changed, provider.WithCode(provider.CodeConfig, err)
}

// Choice names a provider, and the options that one command or request gives it.
type Choice struct {
	// ID is empty for the user's default.
	ID      string
	Options provider.Options
	// OverHTTP is a client of the engine, which may bring secrets but has no say over the host's files or keys.
	OverHTTP bool
}

func (c Choice) check(definition provider.Definition) error {
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		switch field, err := FindField(definition, key); {
		case err != nil:
			return err
		case field.Secret && !c.OverHTTP:
			return provider.Invalid(key+" is a secret, and other users can read a command line",
				fmt.Sprintf("run `agentbox provider config %s set %s`, or set $%s", definition.ID, key, Variable(definition.ID, key)))
		case (field.Type == provider.TypePath || field.Personal) && c.OverHTTP:
			return provider.Invalid(key+" names a file or a login of the host, which a request cannot choose", fmt.Sprintf("run `agentbox provider config %s set %s`", definition.ID, key))
		}
	}
	return nil
}

// redirects reports whether a request sets more than secrets. Any other option may say where the user's own would be sent.
func (c Choice) redirects(definition provider.Definition) bool {
	return c.OverHTTP && slices.ContainsFunc(definition.Fields, func(field provider.Field) bool { return !field.Secret && c.Options[field.Key] != "" })
}
