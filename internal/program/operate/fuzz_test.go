package operate

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func FuzzASignalReadsBackByItsName(f *testing.F) {
	for _, text := range []string{"term", "SIGKILL", "15", "+9", "0", "64"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sig, err := ParseSignal(text)
		if err != nil {
			return
		}
		again, err := ParseSignal(unix.SignalName(sig))
		require.NoError(t, err)
		assert.Equal(t, sig, again)
		if number, err := strconv.Atoi(text); err == nil {
			assert.Equal(t, number, LinuxNumber(sig))
		}
	})
}
