package background

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnOpenRequestIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, idle := time.Now(), make(chan time.Time, 1)
		slow := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Hour) })
		whenIdle(slow, time.Minute, func() { idle <- time.Now() }).ServeHTTP(nil, nil)
		assert.Equal(t, time.Hour+time.Minute, (<-idle).Sub(began))
	})
}

func TestNoTokenMatchesAnEmptyOne(t *testing.T) {
	assert.False(t, SameToken("", ""))
}
