package agenthome

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// folder is a scratch folder.
type folder struct {
	testing.TB
	dir string
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, text string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f, os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f folder) add(name, text string) { f.write(name, f.read(name)+text) }

func (f folder) link(target, name string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f, os.Symlink(target, f.path(name)))
}

func (f folder) remove(name string) { require.NoError(f, os.RemoveAll(f.path(name))) }

// read gives nothing for a missing file.
func (f folder) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return string(text)
}

// box is a project and its sandbox's home.
type box struct {
	folder
	host   folder
	config Config
	env    map[string]string
}

func newHost(t testing.TB) folder { return folder{t, hostpath.RealPath(t.TempDir())} }

func (f folder) project(name string) *box {
	st := state.Dir(f.path(".agentbox"))
	f.write(name+"/.agentbox/local.yml", "")
	p, err := project.At(f.path(name), st)
	require.NoError(f, err)
	catalog, err := agent.Load(st)
	require.NoError(f, err)
	b := &box{folder: folder{f.TB, st.Project(p.ID).Home()}, host: f, env: map[string]string{}}
	b.config = Config{
		State: st, Project: p, Catalog: catalog, Home: f.dir,
		Getenv: func(name string) string { return b.env[name] },
		Missing: func(programs []string) ([]string, error) {
			return slices.DeleteFunc(programs, func(name string) bool { return !strings.Contains(name, "hostonly") }), nil
		},
	}
	return b
}

func (b *box) start(agents ...string) *Keeper {
	keeper, err := Open(b.config)
	require.NoError(b, err)
	b.Cleanup(func() { _ = keeper.Close() })
	keeper.Start(agents)
	keeper.Booted()
	return keeper
}

// run is a whole sandbox's life. It returns the notices.
func (b *box) run(name string, session func()) string {
	keeper := b.start(name)
	if session != nil {
		session()
	}
	require.NoError(b, keeper.Close())
	return strings.Join(keeper.Notices(), "\n")
}

// BenchmarkUnchanged is a user with 1,000 imported files, 100 transcripts in this project and 4,000 in others.
func BenchmarkUnchanged(b *testing.B) {
	host := newHost(b)
	box, agents := host.project("app"), []string{"claude", "codex"}
	host.write(".claude/settings.json", `{"model": "opus"}`)
	for i := range 2000 {
		if i < 1000 {
			host.write(fmt.Sprintf(".claude/plugins/cache/market/plugin%d/skill%d/file%d.md", i%10, i%100, i), "text")
		}
		if i < 50 {
			host.write(box.claudeFile(fmt.Sprint(i)), box.said("hi"))
			host.write(fmt.Sprintf(".codex/sessions/2026/01/%d/rollout-own%d.jsonl", i%25, i), codexHeader(box.config.Project.Root))
		}
		host.write(fmt.Sprintf(".claude/projects/-other%d/%d.jsonl", i%100, i), `{"cwd":"/other"}`)
		host.write(fmt.Sprintf(".codex/sessions/2026/%02d/%d/rollout-%d.jsonl", 1+i/500, i%25, i), codexHeader("/other"))
	}
	time.Sleep(2 * settleTime)
	keeper := box.start(agents...)
	b.Run("join", func(b *testing.B) {
		for b.Loop() {
			keeper.Attach(agents)
			keeper.Detach()
		}
	})
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			_ = box.start(agents...).Close()
		}
	})
	require.Empty(b, keeper.Notices())
}
