package wire

import "sync"

const smallBuffer, largeBuffer = 2 << 10, 64 << 10

var buffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}

// Buffer is small until a read fills it. Most commands and connections wait, and a thousand with large ones would hold 256 MiB.
type Buffer struct{ Bytes []byte }

// NewBuffer returns a small one.
func NewBuffer() *Buffer { return &Buffer{make([]byte, smallBuffer)} }

// Used says how far a read filled the buffer, once those bytes are no longer needed.
func (b *Buffer) Used(n int) {
	if n == smallBuffer && len(b.Bytes) == smallBuffer {
		b.Bytes = buffers.Get().(*[largeBuffer]byte)[:]
	}
}

// Release ends its use.
func (b *Buffer) Release() {
	if len(b.Bytes) == largeBuffer {
		buffers.Put((*[largeBuffer]byte)(b.Bytes))
	}
}
