package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func touch(t require.TestingT, root string, names ...string) {
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), nil, 0o644))
	}
}

func everything(string, string) bool { return true }

func TestIndexLeavesOutMasksGitAndLinks(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	touch(t, root, "x", "a/X", "a/\xff/x", "deps/x", "a/.git/x")
	touch(t, outside, "x")
	require.NoError(t, os.Symlink(outside, root+"/link"))
	index, err := Open(root, "", []string{"deps"})
	require.NoError(t, err)

	assert.Equal(t, []string{root + "/a/X", root + "/a/\xff/x", root + "/x"}, index.Named("x"))
	assert.Equal(t, []string{root + "/a/.git", root + "/deps", root + "/link"}, index.Named(".git", "deps", "link"))
}

func TestSearchFollowsChanges(t *testing.T) {
	root := t.TempDir()
	index := Load(root, "", nil)
	touch(t, root, "a/x", "a/b/x")
	assert.Equal(t, []string{root + "/a/b/x", root + "/a/x"}, index.Named("x"))

	require.NoError(t, os.Rename(root+"/a/b", root+"/c"))
	_, err := index.Refresh()
	require.NoError(t, err)
	assert.Equal(t, []string{root + "/a/x", root + "/c/x"}, index.Named("x"))
	assert.Error(t, Load(root+"/missing", "", nil).Ensure())
}

func TestCacheSurvivesOddNamesAndDamage(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "tree")
	saved := &Tree{cache: cache, unsaved: true, folders: map[string]folder{"/p/\xff\n": {stamp: stamp{1, 2}, files: "a/b"}, "/p": {dirs: "\xff\n"}}}
	saved.save()
	assert.Equal(t, saved.folders, readCache(cache))

	require.NoError(t, os.Truncate(cache, 20))
	assert.Empty(t, readCache(cache))
}

func TestWatcherKeepsTheIndexTrue(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(scratch, "")
		require.NoError(t, err)
		index, err := Open(root, "", nil)
		require.NoError(t, err)
		watcher := index.Watch(scratch)
		defer watcher.Close()

		path := rapid.Map(rapid.StringMatching(`[ab](/[ab]){0,2}`), func(name string) string { return root + "/" + name })
		for range 20 {
			switch rapid.IntRange(0, 5).Draw(t, "step") {
			case 0:
				_ = os.MkdirAll(path.Draw(t, "folder"), 0o755)
			case 1:
				_ = os.WriteFile(path.Draw(t, "file"), nil, 0o644)
			case 2:
				_ = os.Rename(path.Draw(t, "from"), path.Draw(t, "to"))
			case 3:
				_ = os.RemoveAll(path.Draw(t, "removed"))
			case 5:
				_, err := index.Refresh()
				require.NoError(t, err)
			case 4:
				require.NoError(t, watcher.Sync(t.Context()))
			}
		}
		require.NoError(t, watcher.Sync(t.Context()))
		for _, path := range index.Find(everything) {
			_ = os.WriteFile(path+"/probe", nil, 0o644) // shows a folder that lost its watch
		}
		require.NoError(t, watcher.Sync(t.Context()))
		var want []string
		require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			want = append(want, path)
			return err
		}))
		assert.ElementsMatch(t, want[1:], index.Find(everything))
	})
}

func TestSyncWaitsForSubscribers(t *testing.T) {
	for name, fault := range map[string]func(*Watcher){
		"with events":    func(*Watcher) {},
		"after overflow": func(w *Watcher) { w.events.Errors <- fsnotify.ErrEventOverflow },
		"out of watches": func(w *Watcher) {
			w.tree.mutex.Lock()
			defer w.tree.mutex.Unlock()
			w.forget(w.tree.root)
			w.descriptors, w.partial = maxKqueueFiles+1, true
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			index, err := Open(root, "", nil)
			require.NoError(t, err)
			watcher := index.Watch(t.TempDir())
			defer watcher.Close()
			var placed sync.Map
			watcher.Subscribe(func(change Change) {
				for _, path := range change.Placed {
					placed.Store(path, nil)
				}
			})
			require.NoError(t, watcher.Sync(t.Context()))

			fault(watcher)
			touch(t, root, "new/deep/file")
			require.NoError(t, watcher.Sync(t.Context()))
			_, heard := placed.Load(root + "/new/deep/file")
			assert.True(t, heard)
		})
	}
}

func BenchmarkOpenAndFind(b *testing.B) {
	for _, files := range []int{1000, 100_000} {
		root, cache := b.TempDir(), filepath.Join(b.TempDir(), "tree")
		for i := range files {
			touch(b, root, fmt.Sprintf("d%d/d%d/file%d.go", i/1000, i/10, i))
		}
		time.Sleep(settleTime)
		_, _ = Open(root, cache, nil)
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			for b.Loop() {
				index, err := Open(root, cache, nil)
				require.NoError(b, err)
				require.Len(b, index.Named(".env", "file1.go"), 1)
			}
		})
	}
}
