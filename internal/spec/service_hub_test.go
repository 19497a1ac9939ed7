package spec

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func onPodman(t *testing.T, local string) (*Spec, error) {
	host := usualHost()
	host.Engine.Podman, host.State = true, state.Dir(t.TempDir())
	return confined(t, host, map[string]project.File{"local.yml": {Data: []byte(local)}})
}

func TestServicesOnAHubKnowEachOthersNames(t *testing.T) {
	s, err := onPodman(t, `
services:
  db: {image: db, container_name: Legacy}
  web: {image: web, links: ["db:store"]}
  open: {image: open, network_mode: host}`)
	require.NoError(t, err)
	require.NoError(t, s.Services.WriteHosts())

	db, web := s.Services.Routes["db"], s.Model().Services["web"]
	assert.Empty(t, s.Services.Networks)
	require.Len(t, s.Services.Hub.Plugs, 2)
	assert.Equal(t, s.Services.Hub.Plugs[1].Joined(), web.NetworkMode)
	assert.Empty(t, s.Services.Routes["open"])
	hosts, err := os.ReadFile(mountsByTarget(web.Volumes)["/etc/hosts"].Source)
	require.NoError(t, err)
	for _, line := range []string{db + " db\n", db + " legacy\n", db + " store\n", s.Services.Routes["web"] + " web\n"} {
		assert.Contains(t, string(hosts), line)
	}

	alone, err := onPodman(t, "services: {db: {image: db}}")
	require.NoError(t, err)
	assert.Equal(t, db, alone.Services.Routes["db"])
	taken := []engine.Holder{{Address: freeAddress("db", nil)}}
	assert.NotEqual(t, taken[0].Address, freeAddress("db", taken))
}

func TestWhatAHubCannotDoIsRefused(t *testing.T) {
	for local, want := range map[string]string{
		"services: {db: {image: db, scale: 2}}":                                           "only one replica",
		"services: {db: {image: db, networks: [lan]}}\nnetworks: {lan: {external: true}}": "network_mode: lan",
		"services: {db: {image: db, networks: {default: {ipv4_address: 203.0.113.5}}}}":   "ipv4_address",
	} {
		_, err := onPodman(t, local)
		assert.ErrorContains(t, err, want)
	}
}
