package agent

import (
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
)

// A selector picks values in a settings file. It is a list of patterns joined by
// dots, one per level, such as hooks.*.command. <project> stands for the project's path.

// Settings is a file that is imported without its credentials.
type Settings struct {
	File string `yaml:"file"`
	// Drop selects what stays on the host, and Keep the exceptions to that.
	Drop []string `yaml:"drop"`
	Keep []string `yaml:"keep"`
	// Set holds top-level values that a sandbox needs, whatever the host's file says.
	Set map[string]any `yaml:"set"`
	// Commands selects hooks and servers, which are left out if the sandbox lacks their program.
	Commands []string `yaml:"commands"`
}

// History describes transcripts that are kept as files of JSON lines.
type History struct {
	Folder string `yaml:"folder"`
	// Key is set if Folder holds one folder per working directory.
	Key FolderKey `yaml:"key"`
	// Files are patterns for the transcripts' paths below Folder.
	Files []string `yaml:"files"`
	// Cwd is the dotted path of the working directory, in the first line that has it.
	Cwd string `yaml:"cwd"`
	// Header, if set, gives the members of the lines that say which directory a transcript belongs to.
	Header map[string]string `yaml:"header"`
	// Local lists what holds on one side only, and is cleared in the other side's copy.
	Local []LocalValue `yaml:"local"`
}

// LocalValue is a member, at the dotted path Clear, of the lines that have the members When.
type LocalValue struct {
	When  map[string]string `yaml:"when"`
	Clear string            `yaml:"clear"`
}

// Login is a JSON file of which some values are the same in every sandbox.
type Login struct {
	File string `yaml:"file"`
	// Share selects those values.
	Share []string `yaml:"share"`
	// Fields, if set, names the only members of such a value that are shared.
	Fields []string `yaml:"fields"`
	// Refuse holds patterns. A value with a string that matches one stays in its project.
	Refuse []string `yaml:"refuse"`
	// FromKey is the file's text for a launch that has a key and no login.
	FromKey Template `yaml:"from_key"`
}

// FolderKey is a way to turn a working directory into a folder's name. Several directories can get the same name.
type FolderKey string

const (
	// Dashed replaces all but letters and digits: /a/b.c gives -a-b-c.
	Dashed FolderKey = "dashed"
	// Wrapped replaces separators only: /a/b.c gives --a-b.c--.
	Wrapped FolderKey = "wrapped"
)

// A longer dashed name is cut here, and a hash is added.
const maxDashed = 200

// stem is the start that the names of dir and of all below it have in common.
func (k FolderKey) stem(dir string) string {
	if k == Wrapped {
		return "-" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(dir)
	}
	var name strings.Builder
	for _, r := range dir {
		switch {
		case strings.ContainsRune(ascii.Alphanumeric, r):
			name.WriteRune(r)
		case r > 0xFFFF: // JavaScript counts two characters
			name.WriteString("--")
		default:
			name.WriteByte('-')
		}
	}
	return name.String()[:min(name.Len(), maxDashed)]
}

// Names reports whether name is the folder of dir.
func (k FolderKey) Names(dir, name string) bool {
	stem := k.stem(dir)
	if k == Wrapped {
		return name == stem+"--"
	}
	return name == stem || (len(stem) == maxDashed && strings.HasPrefix(name, stem+"-"))
}

// Within returns a test of whether a name may be the folder of dir or of a directory below it.
func (k FolderKey) Within(dir string) func(name string) bool {
	stem := k.stem(dir)
	return func(name string) bool {
		rest, found := strings.CutPrefix(name, stem)
		return found && (rest == "" || rest[0] == '-')
	}
}
