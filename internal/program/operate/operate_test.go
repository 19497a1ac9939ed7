package operate

import (
	"math"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestHeadKeepsTheStartAndSaysIfThereWasMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kept, all := &Head{Limit: rapid.IntRange(1, 40).Draw(t, "limit")}, ""
		for _, part := range rapid.SliceOf(rapid.String()).Draw(t, "parts") {
			n, err := kept.Write([]byte(part))
			require.NoError(t, err)
			require.Equal(t, len(part), n)
			all += part
		}
		assert.Equal(t, all[:min(len(all), kept.Limit)], string(kept.Data))
		assert.Equal(t, len(all) > kept.Limit, kept.Cut)
	})
}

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
