package inquire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestParsePortsTakesOnlyListeners(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000
   1: 0100007F:1F90 0100007F:C350 01 00000000:00000000
   2: 00000000000000000000000001000000:0050 00000000000000000000000000000000:0000 0A 00000000:00000000
`
	assert.Equal(t, []Port{{8080, "127.0.0.1", "tcp"}, {80, "::1", "tcp"}}, parsePorts(table, "tcp"))
}

func TestParsePortsGivesOnlyAddressesWhateverItReads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		local := rapid.StringMatching(`([0-9A-F]{8}|[0-9A-Fx]{0,40}):?[0-9A-F]{0,6}`).Draw(t, "local")
		for _, port := range parsePorts("0: "+local+" 0:0 0A", "tcp") {
			assert.Regexp(t, `^[0-9a-f.:]+$`, port.Address)
		}
	})
}

func TestLooksSecret(t *testing.T) {
	assert.True(t, looksSecret("github_token", "x"))
	assert.True(t, looksSecret("DATABASE_URL", "postgres://me:word@db/app"))
	assert.False(t, looksSecret("BASE_URL", "https://example.com"))
	assert.False(t, looksSecret("PWD", "/home/user"))
}
