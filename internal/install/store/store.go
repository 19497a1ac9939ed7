// Package store keeps the versions of agents and tools on the host:
//
//	bin/<name>/<version>/   the unpacked download and its receipt
//	bin/<name>/current      a link to the version that a launch uses
//
// A version appears and disappears by one rename, so a reader needs no lock.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	currentLink = "current"
	receiptFile = ".agentbox-receipt.json"
)

// ErrNotInstalled means that the store lacks a program, or that version of it.
var ErrNotInstalled = errors.New("is not installed")

// Store is the folder state.Dir.Bin.
type Store struct {
	state state.Dir
	// Arch is the engine's processor, amd64 or arm64. If it is empty, a program keeps
	// the one it has, and a new program gets the host's.
	Arch string
	// Client downloads.
	Client release.Client
}

// New returns the user's store. It creates nothing.
func New(st state.Dir) Store { return Store{state: st} }

// Program is something that can be installed.
type Program struct {
	Name   string
	Source release.Source
}

// Version is one installed version of a program.
type Version struct {
	Name    string
	Version string
	// Executable is relative to state.Dir.Bin, such as claude/2.1.0/claude.
	Executable string
	Arch       string
	// Channel is "npm" or "direct".
	Channel string
	// Verified is false where the maker publishes no checksum.
	Verified bool
}

// receipt is what a version's folder records about itself.
type receipt struct {
	release.Build
	Arch string `json:"arch"`
}

func (s Store) path(names ...string) string {
	return filepath.Join(s.state.Bin(), filepath.Join(names...))
}

func notInstalled(name string) error {
	return fmt.Errorf("%s %w; run `agentbox agent update %[1]s` on the host", name, ErrNotInstalled)
}

// Current returns the version that a launch uses.
func (s Store) Current(name string) (Version, error) {
	version, err := os.Readlink(s.path(name, currentLink))
	if errors.Is(err, fs.ErrNotExist) {
		return Version{}, notInstalled(name)
	} else if err != nil {
		return Version{}, fmt.Errorf("%w; remove it and run `agentbox agent update %s`", err, name)
	}
	return s.Get(name, version)
}

// Get returns an installed version. One that has lost its receipt or its executable counts as missing.
func (s Store) Get(name, version string) (Version, error) {
	var r receipt
	raw, err := os.ReadFile(s.path(name, version, receiptFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Version{}, err
	}
	if json.Unmarshal(raw, &r) != nil {
		return Version{}, notInstalled(name)
	}
	executable := path.Join(name, version, r.Executable)
	if _, err := os.Stat(s.path(executable)); err != nil {
		return Version{}, notInstalled(name)
	}
	return Version{Name: name, Version: version, Executable: executable, Arch: r.Arch, Channel: r.Channel, Verified: r.Verified}, nil
}

// Names lists the programs that have a current version, sorted.
func (s Store) Names() []string {
	var names []string
	entries, _ := os.ReadDir(s.path()) // no folder, no programs
	for _, entry := range entries {
		if _, err := os.Readlink(s.path(entry.Name(), currentLink)); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Versions lists a program's installed versions, newest first.
func (s Store) Versions(name string) []string {
	versions := []string{}
	entries, _ := os.ReadDir(s.path(name)) // no folder, no versions
	for _, entry := range entries {
		if _, err := release.ParseVersion(entry.Name()); err == nil && entry.IsDir() {
			versions = append(versions, entry.Name())
		}
	}
	release.SortVersions(versions)
	return versions
}
