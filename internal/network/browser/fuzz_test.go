package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzOnlyALoginHostIsOpened(f *testing.F) {
	f.Add("https://login.test/a?redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fb&c=d#e")
	f.Fuzz(func(t *testing.T, text string) {
		if login, err := Vet(text, []string{"login.test"}); err == nil {
			assert.Regexp(t, `^(?i)https://login\.test\.?(:0*(80|443))?([/?#][!-~]*)?$`, login.URL)
			assert.True(t, login.Callback.Port == 0 || login.Callback.Port >= firstOrdinaryPort)
		}
	})
}
