package sweep

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzNoExecLineStaysInARebase(f *testing.F) {
	f.Add([]byte("pick 1 a\n \tx\tmake\r\nexec a"))
	f.Fuzz(func(t *testing.T, todo []byte) {
		safe := withoutExecLines(todo)
		assert.NotRegexp(t, `(?m)^[ \t\r]*(x|exec)[ \t\r]`, string(safe))
		assert.Equal(t, safe, withoutExecLines(safe))
	})
}
