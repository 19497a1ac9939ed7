package release

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzAChecksumIsTakenOnlyForItsFile(f *testing.F) {
	f.Add("aa  other\r\nbb *./tool.tgz.sig", "v1.2.3-rc.1")
	f.Fuzz(func(t *testing.T, others, version string) {
		if list := "\n" + others + "\ncc  dist/tool.tgz\n"; !strings.Contains(others, "tool.tgz") {
			assert.Equal(t, "cc", sumInList([]byte(list), "tool.tgz"))
		}
		if !json.Valid([]byte(others)) {
			assert.Empty(t, sumInJSON([]byte(others), version))
		}
		if version, err := ParseVersion(version); err == nil {
			assert.Regexp(t, `^[0-9][0-9A-Za-z._+-]*$`, version)
		}
	})
}
