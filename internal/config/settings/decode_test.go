package settings

import (
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecodeTakesEmptyKeysAndInterpolatedText(t *testing.T) {
	var section any
	require.NoError(t, yaml.Unmarshal([]byte(`
packages:
sudo: "true"
network: {allow: ["*.example.org"], host_ports: [11434, "8080"]}
secrets: {TOKEN: [api.example.com]}
`), &section))

	s, err := Decode(section)

	require.NoError(t, err)
	assert.Equal(t, Settings{
		Sudo:    true,
		Network: Network{Mode: Allowlist, Allow: []string{"*.example.org"}, HostPorts: []uint16{11434, 8080}},
		Secrets: map[string][]string{"TOKEN": {"api.example.com"}},
	}, s)
}

func TestCheckFileNamesTheLineAndTheKey(t *testing.T) {
	for section, want := range map[string]string{
		"  pakages: [a]":                            `local.yml:3: x-agentbox.pakages: unknown key "pakages"`,
		"  network:\n    mode: open":                `local.yml:4: x-agentbox.network.mode: "open" must be allowlist`,
		"  network:\n    alow: []":                  `local.yml:4: x-agentbox.network.alow: unknown key`,
		"  packages:\n    - jq\n    - $(reboot)":    `local.yml:5: x-agentbox.packages.1: "$(reboot)" is not the name`,
		"  packages: [--allow-unauthenticated]":     `is not the name of a Debian package`,
		"  packages: jq":                            `local.yml:3: x-agentbox.packages: must be a list`,
		"  network: {host_ports: [70000]}":          `must be a port`,
		"  network: {allow: [10.0.0.0/8]}":          `address ranges`,
		"  secrets: {A-B: [example.com]}":           `is not the name of a variable`,
		"  image_files: {/a/../../Dockerfile: any}": `must be a file's full path`,
	} {
		assert.ErrorContains(t, CheckFile("local.yml", []byte("services: {}\nx-agentbox:\n"+section)), want)
	}
}

func TestCheckFileLeavesVariablesToCompose(t *testing.T) {
	assert.NoError(t, CheckFile("a.yml", []byte("x-agentbox: {sudo: '${SUDO}'}")))
	assert.NoError(t, CheckFile("a.yml", []byte("# nothing\n")))
}
