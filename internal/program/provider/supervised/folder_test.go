package supervised

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyMadeIDsAreIDs(t *testing.T) {
	id := NewID()
	assert.True(t, IsID(id))
	for _, other := range []string{"", id[1:], id + ".ended", id[:8] + "/../" + id[12:]} {
		assert.False(t, IsID(other), other)
	}
}
