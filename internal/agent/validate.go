package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// faults collects all that is wrong with a definition, so that one message shows it.
type faults []error

func (f *faults) require(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func (f *faults) each(key string, values []string, valid func(string) bool, want string) {
	for _, value := range values {
		f.require(valid(value), "%s: %q is not %s", key, value, want)
	}
}

func (d Definition) validate(fileName string) error {
	const host, variable, pattern = "a host name such as api.example.com", "a variable's name", "a relative path or pattern"
	f := faults{d.Source.Validate()}
	f.require(d.Name == fileName, "name is %q, but must match the file's name, %q", d.Name, fileName)
	f.require(isAgentName(d.Name), "the name %q may hold only lower-case letters, digits, - and _", d.Name)
	f.each("packages", d.Packages, func(name string) bool { return ascii.IsName(name, ascii.Lower+ascii.Digits, "+-.") }, "a Debian package's name")
	f.each("hosts", d.Hosts, isHost, host)
	f.each("login_hosts", d.LoginHosts, isHost, host)
	for _, key := range sortedKeys(d.Keys) {
		f.each("keys", []string{key}, ascii.IsVariable, variable)
		f.each("keys."+key, d.Keys[key], isHost, host)
	}
	for _, name := range sortedKeys(d.BaseURLs) {
		f.each("base_urls", []string{name}, ascii.IsVariable, variable)
		f.each("base_urls."+name, d.BaseURLs[name], d.isKey, "listed under keys")
	}
	f.each("pass_env", d.PassEnv, func(name string) bool { return ascii.IsVariable(name) && !d.isKey(name) }, "the name of a variable that holds no key")
	f.each("env", sortedKeys(d.Env), ascii.IsVariable, variable)
	f.each("files", sortedKeys(d.Files), func(name string) bool {
		return strings.HasPrefix(name, "/etc/") && name == path.Clean(name)
	}, "a path below /etc")
	f.each("project_files", d.ProjectFiles, isPattern, pattern)
	f.each("routine_files", d.RoutineFiles, isPattern, pattern)
	f.require(d.Interpreter == "" || path.IsAbs(d.Interpreter), "interpreter must be an absolute path")
	d.validateHome(&f)
	return errors.Join(f...)
}

func (d Definition) validateHome(f *faults) {
	const inHome = "a path relative to the home folder, with no ~/ before it"
	for _, name := range sortedKeys(d.Moved) {
		f.each("moved", []string{name}, isPath, inHome)
		variable, _, _ := strings.Cut(d.Moved[name], "/")
		f.require(strings.HasPrefix(variable, "$") && ascii.IsVariable(variable[1:]), "moved.%s must start with a variable, such as $XDG_CONFIG_HOME", name)
	}
	f.each("import", d.Import, isPattern, inHome)
	f.each("import", d.Import, func(name string) bool { return !strings.ContainsAny(path.Dir(name), "*?[{") }, "a path with a pattern in its last element only")
	for _, settings := range d.Settings {
		f.each("settings.file", []string{settings.File}, isPath, inHome)
	}
	for _, login := range d.Login {
		f.each("login.file", []string{login.File}, isPath, inHome)
		f.require(len(login.Share) > 0, "login.share is missing for %s", login.File)
		f.each("login.refuse", login.Refuse, doublestar.ValidatePattern, "a pattern")
	}
	if h := d.History; h != nil {
		f.each("history.folder", []string{h.Folder}, isPath, inHome)
		f.require(len(h.Files) > 0, "history.files is missing")
		f.each("history.files", h.Files, func(name string) bool { return isPattern(name) && strings.HasSuffix(name, ".jsonl") }, "a relative pattern that ends in .jsonl")
		f.require(h.Cwd != "", "history.cwd is missing")
		f.require(slices.Contains([]FolderKey{"", Dashed, Wrapped}, h.Key), "history.key must be %s or %s, or be left out", Dashed, Wrapped)
	}
}

func (d Definition) isKey(name string) bool {
	_, listed := d.Keys[name]
	return listed
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func isAgentName(text string) bool { return ascii.IsName(text, ascii.Lower+ascii.Digits, "-_") }

func isHost(text string) bool {
	_, err := netrule.ParseRule(text)
	return err == nil && !strings.Contains(text, "/")
}

func isPath(text string) bool { return fs.ValidPath(text) && text != "." && text[0] != '~' }

func isPattern(text string) bool { return isPath(text) && doublestar.ValidatePattern(text) }
