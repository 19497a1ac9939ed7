package operate

import (
	"math"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSeconds(t *testing.T) {
	timeout, err := Seconds(1.5)
	require.NoError(t, err)
	assert.Equal(t, 1500*time.Millisecond, timeout)
	for _, seconds := range []float64{-1, 86401, 1e300, math.NaN(), math.Inf(1)} {
		_, err := Seconds(seconds)
		assert.ErrorContains(t, err, "out of range")
	}
}

func TestShellPassesTheScriptOnAsItIs(t *testing.T) {
	argv := Shell("printf '%s|' \"a  b\" '$0'\necho $#")
	output, err := exec.Command(argv[0], argv[1:]...).Output()
	require.NoError(t, err)
	assert.Equal(t, "a  b|$0|0\n", string(output))
}

func TestParseSignal(t *testing.T) {
	for text, want := range map[string]syscall.Signal{"9": syscall.SIGKILL, "10": syscall.SIGUSR1, "28": syscall.SIGWINCH, "term": syscall.SIGTERM, "SIGINT": syscall.SIGINT} {
		sig, err := ParseSignal(text)
		require.NoError(t, err)
		assert.Equal(t, want, sig)
	}
	for _, text := range []string{"", "0", "-9", "99", "NOTHING"} {
		_, err := ParseSignal(text)
		assert.Error(t, err, text)
	}
}

func TestLinuxNumberUndoesParseSignal(t *testing.T) {
	for _, number := range []int{1, 7, 10, 12, 15, 17, 19, 23, 28} {
		sig, err := ParseSignal(strconv.Itoa(number))
		require.NoError(t, err)
		assert.Equal(t, number, LinuxNumber(sig))
	}
}
