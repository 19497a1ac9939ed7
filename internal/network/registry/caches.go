package registry

import (
	"context"
	_ "embed"
	"os"
	"path"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
)

const (
	// CacheDir is where presets mount the project's cache volume.
	CacheDir      = "/var/cache/agentbox"
	hostCachesDir = "/opt/agentbox/host-caches"
)

//go:embed feed.sh
var feedScript string

// HostCache is a folder of the host's downloads, to be mounted read-only.
type HostCache struct {
	Source, Target string
	cache          preset.Cache
}

// Caches returns the host's caches for the presets in use, as far as they exist.
func (h Host) Caches(ctx context.Context, s settings.Settings) ([]HostCache, error) {
	clients, err := clientsOf(s)
	var caches []HostCache
	for _, client := range clients {
		dir := h.ask(ctx, client, "cache", map[string]string{"dir": client.Cache.Dir})["dir"]
		if info, err := os.Stat(dir); err == nil && info.IsDir() && !hostcmd.Steerable(h.Project, dir) {
			caches = append(caches, HostCache{Source: dir, Target: path.Join(hostCachesDir, client.Program), cache: client.Cache})
		}
	}
	return caches, err
}

// Feed is the command that offers the cache's files to the sandbox's package manager.
func (c HostCache) Feed() []string {
	return append([]string{"sh", "-c", feedScript, "feed", c.Target, c.cache.Feeds, CacheDir + "/.fed-" + path.Base(c.Target)}, c.cache.Except...)
}

// Unfeed is the command that takes back what Feed did, once the host's caches are gone.
func Unfeed() []string {
	return []string{"find", CacheDir, "(", "-lname", hostCachesDir + "/*", "-o", "-name", ".fed-*", ")", "-delete"}
}
