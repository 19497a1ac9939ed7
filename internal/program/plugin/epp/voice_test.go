package epp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func FuzzNoCutOrEscapeSequenceUncoversASecret(f *testing.F) {
	v := voice{secrets: spellings(provider.Secrets{secret})}
	fuzztest.Property(f, func(t *rapid.T) {
		at := rapid.IntRange(0, len(secret)).Draw(t, "at")
		noise := rapid.SampledFrom([]string{"", "\x1b[0m", "\x00", "\u202e", "\xff"}).Draw(t, "noise")
		var kept tail
		_, _ = kept.Write([]byte("key " + secret[:at]))
		_, _ = kept.Write([]byte(noise + secret[at:]))
		// The cut of the kept bytes, or of the shown characters, falls inside the secret.
		filler := rapid.SampledFrom([]string{strings.Repeat("\n", keptStderr), strings.Repeat("#", quoted)}).Draw(t, "filler")
		_, _ = kept.Write([]byte(filler[rapid.IntRange(0, len(secret)).Draw(t, "room"):]))
		for _, shown := range []string{v.quoteEnd(string(kept.data)), v.quote(filler[at:] + secret), v.quoteEnd("killed at " + secret[:at])} {
			for i := range len(secret) - shortestSecret + 1 {
				assert.NotContains(t, shown, secret[i:i+shortestSecret])
			}
			assert.Equal(t, ui.OneLine(shown), shown)
		}
	})
}

func TestSecretsAreBlankedInEverySpelling(t *testing.T) {
	v := voice{secrets: spellings(provider.Secrets{"line one\nline <two>", "abcdef", "defghi", "abc"})}
	assert.Equal(t, `a *** b "***" c *** abc.`, v.quote("a line one\r\nline <two> b \"line one\\nline <two>\" c abcdefghi abc."))
}
