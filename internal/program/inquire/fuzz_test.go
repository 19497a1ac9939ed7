package inquire

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzWhatASandboxReportsOfItselfIsWellFormed(f *testing.F) {
	f.Add("0: 0100007F:1F90 0:0 0A\n1: 00000000000000000000000001000000:0016 0:0 0A\nVmRSS:\t12 kB\n")
	f.Add(`{"dependencies":{"b":{"version":"1"},"a":{}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, port := range parsePorts(text, "tcp") {
			assert.Regexp(t, `^[0-9a-f.:]+$`, port.Address)
		}
		assert.NotContains(t, field(text, "VmRSS:"), "\n")
		packages, _ := parseNpm([]byte(text))
		assert.True(t, slices.IsSortedFunc(packages, func(a, b Package) int { return strings.Compare(a.Name, b.Name) }))
	})
}
