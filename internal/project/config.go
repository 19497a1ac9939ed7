package project

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

// The user's own files in .agentbox, which no command overwrites.
const (
	LocalFile       = "local.yml"
	MaskedDirsFile  = "masked-dirs"
	MaskedFilesFile = "masked-files"
)

const (
	maxConfigFiles = 1000
	maxConfigBytes = 32 << 20
)

// Config is the .agentbox folder as it was at one moment. Everything that
// defines a sandbox is taken from these bytes, never read from disk again.
type Config struct {
	// Files holds every file by its slash-separated path below .agentbox.
	Files map[string]File
}

// File is one file of a Config.
type File struct {
	Data       []byte
	Executable bool
}

// ReadConfig reads the .agentbox folder that defines the project. It follows no link, since a sandbox may have written one.
func (p Project) ReadConfig() (Config, error) {
	if info, err := os.Lstat(p.ConfigDir()); err == nil && !info.IsDir() {
		return Config{}, fmt.Errorf("%s is not a real folder; remove it and run `agentbox init`", p.ConfigDir())
	}
	if p.IsWorktree() {
		return p.Main().ReadConfig()
	}
	return p.readConfigFiles(func(entry fs.DirEntry) bool { return !IsLitter(entry.Name()) })
}

// ReadLitter returns the files that ReadConfig skips. An editor's may hold the only copy of an edit.
func (p Project) ReadLitter() (map[string]File, error) {
	litter, err := p.readConfigFiles(func(entry fs.DirEntry) bool { return IsLitter(entry.Name()) && entry.Type().IsRegular() })
	return litter.Files, err
}

func (p Project) readConfigFiles(wanted func(fs.DirEntry) bool) (Config, error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return Config{}, err
	}
	defer root.Close()

	config := Config{Files: map[string]File{}}
	room := int64(maxConfigBytes)
	err = fs.WalkDir(root.FS(), ConfigDirName, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !wanted(entry) {
			return err
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is a link or a special file; replace it with a regular file", name)
		}
		file, err := readFile(root, name, room+1)
		if room -= int64(len(file.Data)); room < 0 || len(config.Files) == maxConfigFiles {
			return fmt.Errorf("it holds more than %d files or %d MiB; move what the sandbox does not need", maxConfigFiles, maxConfigBytes>>20)
		}
		config.Files[strings.TrimPrefix(name, ConfigDirName+"/")] = file
		return err
	})
	if err != nil {
		return Config{}, fmt.Errorf("cannot read %s: %w", p.ConfigDir(), err)
	}
	return config, nil
}

func readFile(root *os.Root, name string, limit int64) (File, error) {
	data, info, err := plainfile.Read(root.OpenFile, name, os.O_RDONLY, limit)
	if err != nil {
		return File{}, err
	}
	return File{Data: data, Executable: info.Mode()&0o100 != 0}, nil
}

// IsLitter matches what editors and file managers leave beside a file.
func IsLitter(name string) bool {
	return name == ".DS_Store" || strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._") ||
		strings.HasSuffix(name, "~") || name[0] == '.' && strings.HasPrefix(path.Ext(name), ".sw")
}

// Names lists the files in order.
func (c Config) Names() []string { return slices.Sorted(maps.Keys(c.Files)) }

// Text returns a file decoded for parsing, or nothing if there is no such file.
func (c Config) Text(name string) []byte { return textfile.Decode(c.Files[name].Data) }

// ComposeFiles lists the Compose files in merge order: core, the others by name, local.yml.
func (c Config) ComposeFiles() []string {
	var core, others, local []string
	for _, name := range c.Names() {
		switch ext := path.Ext(name); {
		case strings.Contains(name, "/") || ext != ".yml" && ext != ".yaml":
		case name == LocalFile:
			local = append(local, name)
		case strings.HasPrefix(name, "core.v"):
			core = append(core, name)
		default:
			others = append(others, name)
		}
	}
	return slices.Concat(core, others, local)
}

// Digest changes when any file does.
func (c Config) Digest() string {
	hash := sha256.New()
	for _, name := range c.Names() {
		file := c.Files[name]
		fmt.Fprintf(hash, "%q %t %d\n", name, file.Executable, len(file.Data))
		hash.Write(file.Data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
