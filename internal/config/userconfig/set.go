package userconfig

import (
	"cmp"
	_ "embed" // for the example
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

//go:embed example.yml
var example string

// Init writes config.yml, unless that has content, and reports whether it did.
func Init(st state.Dir) (bool, error) {
	return edit(st, st.Config(), func(text string) (string, error) { return cmp.Or(text, example), nil })
}

// Set stores a key's value, or removes the key if the value is blank. It reports whether the file changed.
func Set(st state.Dir, key, value string) (bool, error) {
	s, _, err := findSetting(key)
	if err != nil {
		return false, err
	}
	value = strings.TrimSpace(value)
	if err := s.checked(key, value); err != nil {
		return false, err
	}
	return store(st, st.Config(), strings.Split(key, "."), value)
}

func store(st state.Dir, file string, path []string, value string) (bool, error) {
	return edit(st, file, func(text string) (string, error) {
		edited, err := withValue(text, path, value)
		if err != nil {
			return "", fmt.Errorf("%s was left as it is: %w; edit it by hand", file, err)
		}
		if len(edited) > textfile.MaxSize {
			return "", fmt.Errorf("%s would be larger than %d MiB; give a shorter value", file, textfile.MaxSize>>20)
		}
		return edited, nil
	})
}

func edit(st state.Dir, file string, change func(string) (string, error)) (bool, error) {
	lock, err := statefile.Lock(st.Path("config.lock"))
	if err != nil {
		return false, err
	}
	defer lock.Close()
	return textfile.Edit(file, change)
}
