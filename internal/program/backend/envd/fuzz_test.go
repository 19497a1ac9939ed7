package envd

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzTheShellReadsAnEscapedLineBack(f *testing.F) {
	f.Add([]byte("a\\c\x001\n%s\xff "))
	f.Fuzz(func(t *testing.T, data []byte) {
		shell := exec.Command("sh", "-c", `IFS= read -r line; printf %b "$line"`)
		shell.Stdin = bytes.NewReader(escapedLine(data))
		printed, err := shell.Output()
		require.NoError(t, err)
		assert.Equal(t, string(data), string(printed))
	})
}
