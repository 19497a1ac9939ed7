package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// sharedDir holds what all tests of a run use. Every user can read it, which may not be true of the checkout.
var sharedDir string

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	// Commands start as from a user's shell, also when the tests run under nohup or as a background job:
	// a child inherits an ignored signal, but not a caught one.
	for _, inherited := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(inherited) {
			signal.Notify(make(chan os.Signal, 1), inherited)
		}
	}
	syscall.Umask(0o022)
	var err error
	if sharedDir, err = ScratchDir(); err != nil {
		panic(err)
	}
	defer os.RemoveAll(sharedDir)
	m.Run()
}

// SharedDir is a folder for fixtures that several tests use. It lasts for the run, and every user can read it.
func SharedDir() string { return sharedDir }

// Binary is the path of the agentbox under test: $AGENTBOX_TEST_BINARY, or else what `make build` makes.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	require.NoError(t, err)
	return path
}

// Checkout is the root of the source tree.
func Checkout(t testing.TB) string {
	t.Helper()
	root, err := checkout()
	require.NoError(t, err)
	return root
}

var checkout = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

var binary = sync.OnceValues(func() (string, error) {
	built := os.Getenv("AGENTBOX_TEST_BINARY")
	if built == "" {
		root, err := checkout()
		if err != nil {
			return "", err
		}
		if out, err := exec.Command("make", "-C", root, "build").CombinedOutput(); err != nil {
			return "", fmt.Errorf("make build: %w\n%s", err, out)
		}
		dependOnSources(root)
		built = filepath.Join(root, "dist", "agentbox")
	}
	path := filepath.Join(sharedDir, "agentbox")
	// A child copies it: a file that this process has open for writing during another test's fork cannot be executed.
	if out, err := exec.Command("install", "-m", "755", built, path).CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot copy %s: %w\n%s", built, err, out)
	}
	return path, nil
})

// dependOnSources lists every source folder, which makes `go test` drop its cached result when the product changes.
func dependOnSources(root string) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// ScratchDir makes a folder with a real path that is short enough to hold sockets, unlike t.TempDir.
func ScratchDir() (string, error) {
	dir, err := os.MkdirTemp("/tmp", "abx")
	if err == nil {
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
