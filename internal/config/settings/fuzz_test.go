package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzAFaultHasItsFileAndLine(f *testing.F) {
	f.Add("x-agentbox:\n  packages: [a, 'b=1']\n  sudo: no\n  network: &n {mode: none, allow: ['*.a.test:1'], host_ports: [0]}\n  secrets:\n    A:\n    - a.test\n")
	f.Fuzz(func(t *testing.T, text string) {
		if err := CheckFile("local.yml", textfile.Decode([]byte(text))); err != nil {
			assert.Regexp(t, `^local.yml:[1-9][0-9]*: x-agentbox`, err.Error())
		}
	})
}

func FuzzAnAcceptedPackageIsOnePlainWord(f *testing.F) {
	f.Add("libc6:arm64=1:2~a+b")
	f.Fuzz(func(t *testing.T, name string) {
		if _, err := Decode(map[string]any{"packages": []any{name}}); err == nil {
			assert.Regexp(t, `^[a-z0-9][a-zA-Z0-9+.:=~/-]*$`, name)
		}
	})
}
