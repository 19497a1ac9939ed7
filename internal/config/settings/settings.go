// Package settings is the x-agentbox section of a project's Compose files.
package settings

// Key is the section's name.
const Key = "x-agentbox"

// Settings is the section after all files are merged. Lists append across files.
type Settings struct {
	// Packages are Debian packages for the image.
	Packages []string `yaml:"packages,omitempty"`
	// Sudo lets sessions become root.
	Sudo bool `yaml:"sudo"`
	// PartialCovers starts a sandbox although a secret file cannot be hidden in every letter case.
	PartialCovers bool `yaml:"partial_covers,omitempty"`
	// HostCaches lets the sandbox read the host's package caches.
	HostCaches bool    `yaml:"host_caches"`
	Network    Network `yaml:"network"`
	// Secrets maps a host variable to the hosts that may receive its value.
	Secrets map[string][]string `yaml:"secrets,omitempty"`

	// Toolchains maps a preset's name to its Debian packages, which get an image layer of their own.
	Toolchains map[string][]string `yaml:"toolchains,omitempty"`
	// ImageFiles maps a path in the image to its content. One that starts with #! is executable.
	ImageFiles map[string]string `yaml:"image_files,omitempty"`
	// Registries are shell commands that run in the image, without a network, and print addresses to allow.
	Registries []string `yaml:"registries,omitempty"`
}

// Mode says which public hosts a sandbox may reach.
type Mode string

// The network modes.
const (
	Allowlist Mode = "allowlist"
	Public    Mode = "public"
	None      Mode = "none"
)

// Network is the policy for outbound connections.
type Network struct {
	Mode Mode `yaml:"mode,omitempty"`
	// Allow holds names, *.wildcards and addresses. One with no :port means 80 and 443.
	Allow []string `yaml:"allow,omitempty"`
	// HostPorts are ports of the host's loopback, reachable at the same address inside.
	HostPorts []uint16 `yaml:"host_ports,omitempty"`
}
