package userconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// ProviderOptions holds values by provider, and then by key.
type ProviderOptions map[string]map[string]string

// LoadProviderSecrets reads the file that keeps providers' keys out of config.yml, which people share among their machines.
func LoadProviderSecrets(st state.Dir) (ProviderOptions, error) {
	text, err := textfile.ReadFile(st.ProviderSecrets())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var secrets ProviderOptions
	if err := yamlfile.Decode(text, &secrets); err != nil {
		return nil, fmt.Errorf("%s is not YAML of the form `PROVIDER: {KEY: VALUE}`: %w; correct it, or delete it and set the keys again", st.ProviderSecrets(), err)
	}
	return secrets, nil
}

// SetProviderOption stores a value that has been checked, or removes an empty one. It reports whether a file changed.
func SetProviderOption(st state.Dir, id, key, value string, secret bool) (bool, error) {
	plain, private := value, ""
	if secret {
		plain, private = "", value
	}
	return setForProvider(st, []string{id, key}, plain, private)
}

// ForgetProvider removes all of a provider's options.
func ForgetProvider(st state.Dir, id string) error {
	_, err := setForProvider(st, []string{id}, "", "")
	return err
}

func setForProvider(st state.Dir, path []string, plain, private string) (bool, error) {
	if _, err := LoadProviderSecrets(st); err != nil {
		return false, err
	}
	if private != "" {
		if err := os.Chmod(st.ProviderSecrets(), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	changedSecret, err := store(st, st.ProviderSecrets(), path, private)
	if err != nil {
		return false, err
	}
	changed, err := store(st, st.Config(), append([]string{"providers"}, path...), plain)
	return changed || changedSecret, err
}
