package provider

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzNoErrorOrCauseShowsASecret(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		secret := "zq" + rapid.StringMatching(`[a-z"; /&]{2,12}`).Draw(t, "secret") + "qz"
		secrets := SecretsOf([]Field{{Key: "key", Secret: true}}, Options{"key": secret})
		shown := rapid.SampledFrom([]string{secret, fmt.Sprintf("%q", secret), url.QueryEscape(secret)}).Draw(t, "spelling")
		cause := fmt.Errorf("sent %s: %w", shown, fs.ErrNotExist)
		err := secrets.BlankError(rapid.SampledFrom([]error{cause, &Error{Code: CodeNoFile, Message: "gone", Cause: cause}}).Draw(t, "error"))

		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.Equal(t, CodeNoFile, Classify(err).Code)
		for ; err != nil; err = errors.Unwrap(err) {
			assert.NotRegexp(t, "zq|qz", err.Error())
		}
	})
}

func TestAnErrorWithNoSecretIsKept(t *testing.T) {
	assert.Same(t, io.EOF, Secrets{"hunter22"}.BlankError(io.EOF))
}

func TestASecretThatLooksLikeANextStepIsBlanked(t *testing.T) {
	err := Secrets{"id=1; key=2"}.BlankError(errors.New("the cookie id=1; key=2 is wrong; log in again"))
	assert.EqualError(t, err, "the cookie *** is wrong; log in again")
}
