// Package agent reads the files that describe agents, and says how to launch one.
// All that agentbox knows about a particular agent is in such a file.
package agent

import "github.com/agentbox-cli/agentbox/internal/install/release"

// Definition is one agents/<name>.yml.
type Definition struct {
	// Name is the file's name, and the agent's command inside a sandbox.
	Name        string         `yaml:"name"`
	Description string         `yaml:"description"`
	Source      release.Source `yaml:"source"`
	// Packages are Debian packages that the agent cannot run without.
	Packages []string `yaml:"packages"`
	// Interpreter is the program in the image that runs an agent which is a script.
	Interpreter string `yaml:"interpreter"`
	// Unattended are the arguments before a prompt that make the agent edit files, ask nothing, and exit.
	Unattended []string `yaml:"unattended"`

	// Hosts are what the agent needs for its work, in the form of x-agentbox.network.allow.
	Hosts []string `yaml:"hosts"`
	// LoginHosts are what it needs to log in, and to stay logged in.
	LoginHosts []string `yaml:"login_hosts"`
	// Keys maps each host variable that holds a key to the hosts that may receive it.
	Keys map[string][]string `yaml:"keys"`
	// BaseURLs maps each host variable that names another server to the Keys that this server may receive.
	BaseURLs map[string][]string `yaml:"base_urls"`
	// PassEnv lists host variables that hold no secret, and enter as they are.
	PassEnv []string `yaml:"pass_env"`

	// Env is added at each launch, unless the variable is set already.
	Env map[string]string `yaml:"env"`
	// Files are written in the container at each launch, as root. The key is the path.
	Files map[string]Template `yaml:"files"`

	// ProjectFiles are doublestar patterns for the project's files that make the host's copy run commands.
	// They are relative to the folder that the agent starts in.
	ProjectFiles []string `yaml:"project_files"`
	// RoutineFiles are those ProjectFiles that the agent itself writes in ordinary use.
	RoutineFiles []string `yaml:"routine_files"`

	// Moved maps a path in the home folder to where the host keeps it when a
	// variable is set, such as $CODEX_HOME. The paths below are all relative to the home folder.
	Moved map[string]string `yaml:"moved"`
	// Import lists files and folders that are copied into a sandbox. The last element may be a pattern.
	Import   []string   `yaml:"import"`
	Settings []Settings `yaml:"settings"`
	History  *History   `yaml:"history"`
	Login    []Login    `yaml:"login"`
}
