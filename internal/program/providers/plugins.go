package providers

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func listPlugins(ctx context.Context, st state.Dir) (entries []Entry, err error) {
	plugins, err := store.Of(st).List(ctx)
	for _, plugin := range plugins {
		entry := Entry{Definition: plugin.Definition()}
		if isBuiltIn(plugin.ID) {
			entry.Error = new("a built-in provider has taken this plugin's id; run `agentbox provider uninstall " + plugin.ID + "`")
		} else if plugin.Err != nil {
			entry.Error = new(plugin.Err.Error())
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func findPlugin(ctx context.Context, st state.Dir, id string) (provider.Definition, error) {
	plugin, err := store.Of(st).Load(ctx, id)
	if errors.Is(err, store.ErrNotInstalled) {
		err = unknown(id)
	}
	return plugin.Definition(), err
}

func isBuiltIn(id string) bool {
	return slices.ContainsFunc(BuiltIn(), func(definition provider.Definition) bool { return definition.ID == id })
}

// ForInstaller is the registry as the plugin installer needs it.
type ForInstaller struct{ Host provider.Host }

// IsBuiltIn reports whether an id is taken for good.
func (ForInstaller) IsBuiltIn(id string) bool { return isBuiltIn(id) }

// Handshake opens and closes a provider. The withheld options count as not set.
func (r ForInstaller) Handshake(ctx context.Context, definition provider.Definition, withheld []string) (err error) {
	definition.Fields = slices.Clone(definition.Fields)
	for _, key := range withheld {
		if field, err := FindField(definition, key); err == nil && field.Required {
			return missing(definition.ID, key, key, field.Credential)
		}
		definition.Fields = slices.DeleteFunc(definition.Fields, func(field provider.Field) bool { return field.Key == key })
	}
	if r.Host.Options, err = Resolve(r.Host.State, definition, Choice{}); err != nil {
		return err
	}
	opened, err := OpenWith(ctx, definition, r.Host)
	if err != nil {
		return err
	}
	return opened.Close()
}

// StoredSecrets names an id's keys in the secrets file, and those of the declared ones that the user wrote in config.yml.
func (r ForInstaller) StoredSecrets(id string, declared []string) ([]string, error) {
	config, configErr := userconfig.Load(r.Host.State)
	secrets, err := userconfig.LoadProviderSecrets(r.Host.State)
	if err := errors.Join(configErr, err); err != nil {
		return nil, provider.WithCode(provider.CodeConfig, err)
	}
	keys := slices.Collect(maps.Keys(secrets[id]))
	for _, key := range declared {
		if config.Providers[id][key] != "" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// ForgetOption removes one stored value.
func (r ForInstaller) ForgetOption(id, key string) error {
	_, err := userconfig.SetProviderOption(r.Host.State, id, key, "", true)
	return err
}

// ForgetOptions removes all of an id's.
func (r ForInstaller) ForgetOptions(id string) error {
	return userconfig.ForgetProvider(r.Host.State, id)
}

// UnsetDefault removes the default provider from config.yml if it is id, and reports whether it was.
func (r ForInstaller) UnsetDefault(id string) (bool, error) {
	config, err := userconfig.Load(r.Host.State)
	if err != nil || config.Provider != id {
		return false, err
	}
	return userconfig.Set(r.Host.State, userconfig.Provider, "")
}
