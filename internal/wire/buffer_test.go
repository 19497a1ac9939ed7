package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABufferGrowsOnlyWhenAReadFillsIt(t *testing.T) {
	buffer := NewBuffer()
	defer buffer.Release()
	buffer.Used(smallBuffer - 1)
	assert.Len(t, buffer.Bytes, smallBuffer)
	buffer.Used(smallBuffer)
	assert.Len(t, buffer.Bytes, largeBuffer)
	buffer.Used(1)
	assert.Len(t, buffer.Bytes, largeBuffer)
}
