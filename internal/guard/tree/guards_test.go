package tree_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// BenchmarkGuardsOfALargeProject uses the tree as one sandbox does, in an unchanged project of 100,000 files.
func BenchmarkGuardsOfALargeProject(b *testing.B) {
	home, repo, ctx := gittest.Home(b), gittest.Repo(b), b.Context()
	repo.Write(".env", "")
	for i := range 100_000 {
		dir := repo.Path(fmt.Sprintf("src/part%d/unit%d", i/100, i/10))
		if i%10 == 0 {
			require.NoError(b, os.MkdirAll(dir, 0o755))
		}
		require.NoError(b, os.Link(repo.Path(fmt.Sprint("seed", seed(repo, i))), fmt.Sprintf("%s/file%d.js", dir, i)))
	}
	time.Sleep(2 * time.Second) // until the folders' stamps are trusted
	st, p := state.Dir(home.Path(".agentbox")), project.Project{Root: repo.Dir, ID: "large"}
	dir := st.Project(p.ID)
	patterns, err := secretfiles.Of(project.Config{})
	require.NoError(b, err)

	sandbox := func() {
		index := tree.Load(p.Root, dir.Path("tree"), nil)
		watcher := index.Watch(home.Dir)
		defer watcher.Close()
		require.NoError(b, watcher.Sync(ctx))
		guard := sweep.New(st, p)
		_, err := guard.Begin(ctx, sweep.Sandbox{Tree: index, Plan: func() (_ gitconfig.Links, _ []remount.Mount, _ error) { return }})
		require.NoError(b, err)
		secrets := secretfiles.Guard{Finder: secretfiles.Finder{Tree: index, Patterns: patterns, State: dir}, Notify: b.Logf}
		_, err = secrets.Start(ctx)
		require.NoError(b, err)
		_, err = mask.Unlisted(ctx, p.Root, nil, dir, index.Named)
		require.NoError(b, err)
		require.NoError(b, guard.Watcher(watcher.Add).Handle(ctx, tree.Change{Unknown: true}))
		_, err = secrets.Update(ctx)
		require.NoError(b, err)
		require.NoError(b, guard.End(ctx))
	}
	sandbox()
	before := cpuTime(b)
	for b.Loop() {
		sandbox()
	}
	b.ReportMetric(float64((cpuTime(b)-before).Milliseconds())/float64(b.N), "cpu-ms/op")
}

// seed returns the number of a file to link to, which is quicker than making one.
func seed(repo gittest.Folder, i int) int {
	const linksPerFile = 10_000
	if i%linksPerFile == 0 {
		repo.Write(fmt.Sprint("seed", i/linksPerFile), "")
	}
	return i / linksPerFile
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
