package ports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzAPortIsLoopbackUnlessAnAddressIsWritten(f *testing.F) {
	for _, text := range []string{"3000", "8080:80/tcp", "[::1]:1-3:4-6", "0.0.0.0::80"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		requests, _ := Parse(text)
		for _, request := range requests[:min(len(requests), 3)] {
			assert.NotZero(t, request.Port.Port)
			assert.LessOrEqual(t, request.Choices.First, request.Choices.Last)
			assert.True(t, request.Address == Loopback || strings.Count(text, ":") >= 2, request.Address)
		}
	})
}

func FuzzAPublishedPortIsAFixedNumber(f *testing.F) {
	f.Add("services:\n  db:\n    ports: !override\n    - '${P:-5432}:5432'\n    - {published: 80, target: 8}\n    - 22:22\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range published(textfile.Decode([]byte(text))) {
			require.NotZero(t, found.Port)
		}
	})
}
