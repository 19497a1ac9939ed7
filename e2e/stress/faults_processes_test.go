//go:build stress && linux

package stress

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// processOf holds on to a process, so that a late signal cannot reach another with its number.
func processOf(t *testing.T, pid int) *os.Process {
	t.Helper()
	require.Greater(t, pid, 1)
	process, err := os.FindProcess(pid)
	require.NoError(t, err)
	return process
}

// processWith finds a process by arguments that include the id or the folder of the test's own sandbox. It may return nil.
func processWith(t *testing.T, args ...string) *os.Process {
	t.Helper()
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), "\x00"+strings.Join(args, "\x00")+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			return processOf(t, pid)
		}
	}
	return nil
}
