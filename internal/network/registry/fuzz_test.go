package registry

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzNoPasswordSurvivesAndHostsAreExact(f *testing.F) {
	f.Add("registry = ", `a/b@c"`, "https://m.test:8443/a,direct|b.test+c")
	f.Fuzz(func(t *testing.T, before, password, after string) {
		for _, host := range hostsIn(before+after, true) {
			assert.Regexp(t, `^[a-z0-9_:.\[\]-]+$`, host)
		}
		if !strings.Contains(before+password+after, "SECRET") && !strings.ContainsAny(password, " \t\r\n\f") && !strings.Contains(password, "://") {
			assert.NotContains(t, withoutCredentials(before+" https://me:"+password+"SECRET@m.test/ "+after), "SECRET")
		}
	})
}
