package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOfFindsTheFlagsAroundAMistake(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	for line, want := range map[string]Flags{
		"sandbox create --wrong --json":  {JSON: true},
		"-j sandbox files list x -rq":    {JSON: true, Quiet: true},
		"sandbox create -t 5 --ci":       {JSON: true, Quiet: true},
		"sandbox exec x -- jq --json -v": {},
	} {
		assert.Equal(t, want, Of(strings.Fields(line)), line)
	}
}
