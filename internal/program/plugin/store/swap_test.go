package store

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func release(version string) Release {
	return Release{
		Files:        tree.Tree{"version": {Content: []byte(version)}},
		Receipt:      Receipt{ReceiptVersion: receiptVersion, ID: "demo", Version: version},
		BeforeCommit: func() error { return nil },
	}
}

// withDemo returns a store that holds version 1, with data.
func withDemo(t *testing.T) (Store, gittest.Folder) {
	dir := gittest.Temp(t)
	s := Store{dir.Dir}
	require.NoError(t, s.Put(t.Context(), Slot{ID: "demo"}, release("1")))
	dir.Write("demo/data/deep/state", "precious")
	return s, dir
}

func assertSettled(t *testing.T, s Store, dir gittest.Folder, version string) {
	t.Helper()
	assert.Equal(t, []string{"demo"}, s.IDs())
	plugins, err := s.List(t.Context())
	require.NoError(t, err)
	require.Len(t, plugins, 1)
	assert.Equal(t, version, plugins[0].Receipt.Version)
	assert.Equal(t, version, dir.Read("demo/version"))
	assert.Equal(t, "precious", dir.Read("demo/data/deep/state"))
	assert.Empty(t, append(names(s.path(stagingDir)), names(s.path(trashDir))...))
}

func TestASwapAndItsUndoMayStopAfterAnyStep(t *testing.T) {
	for _, backUp := range []bool{true, false} {
		for done := range len(swap{}.steps()) + 1 {
			for undone := range len(swap{}.undoSteps()) + 1 {
				t.Run(fmt.Sprint(backUp, done, undone), func(t *testing.T) {
					s, dir := withDemo(t)
					swap := s.swap("demo")
					require.NoError(t, swap.stage(release("2").Files, backUp))
					require.NoError(t, each(swap.steps()[:done]...))
					if backUp && done == len(swap.steps()) {
						dir.Write("demo/data/deep/state", "spoilt by the new version")
					}
					if done > 0 {
						require.NoError(t, each(swap.undoSteps()[:undone]...))
					}
					assertSettled(t, s, dir, "1")
				})
			}
		}
	}
}

func TestAFailedStartRestoresLinksAndModes(t *testing.T) {
	s, dir := withDemo(t)
	require.NoError(t, errors.Join(
		os.Symlink("deep/state", dir.Path("demo/data/link")), syscall.Mkfifo(dir.Path("demo/data/pipe"), 0o600), os.Chmod(dir.Path("demo/data/deep/state"), 0o440)))
	next := release("2")
	next.Try = func(p Plugin) error { return errors.Join(os.RemoveAll(p.Data), errors.New("no start")) }
	require.ErrorContains(t, s.Put(t.Context(), s.slot("demo"), next), "no start")

	assertSettled(t, s, dir, "1")
	target, _ := os.Readlink(dir.Path("demo/data/link"))
	assert.Equal(t, "deep/state", target)
	info, _ := os.Stat(dir.Path("demo/data/link"))
	assert.Equal(t, os.FileMode(0o440), info.Mode())
}

func TestAChangeIsRefusedIfAnotherCameFirst(t *testing.T) {
	s, dir := withDemo(t)
	seen := s.slot("demo")
	require.NoError(t, s.Put(t.Context(), seen, release("2")))
	assert.Equal(t, provider.CodeConflict, provider.Classify(s.Put(t.Context(), seen, release("3"))).Code)
	assertSettled(t, s, dir, "2")
}

func TestScratchIsSweptOnlyWhenAbandoned(t *testing.T) {
	s, dir := withDemo(t)
	require.NoError(t, s.WithScratch(t.Context(), func(scratch string) error {
		dir.Write(trashDir+"/abandoned/file", "")
		_, err := s.List(t.Context())
		assert.DirExists(t, scratch)
		assert.NoDirExists(t, dir.Path(trashDir+"/abandoned"))
		return err
	}))
	assertSettled(t, s, dir, "1")
}
