package blobs

import (
	"errors"
	"io"
	"slices"
	"sync"
)

// chunkSize bounds the memory that a file needs, and lets a file that grows share its start with earlier copies.
const chunkSize = 1 << 20

// Content is a file's bytes. Up to chunkSize, they are the blob ID. Beyond, that blob lists the chunks' ids.
type Content struct {
	ID   ID
	Size int64
}

var buffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// Split reads r to its end, and hands each blob to put, which is a store's Put, or Sum.
func Split(r io.Reader, put func([]byte) (ID, error)) (content Content, err error) {
	buffer := buffers.Get().(*[chunkSize]byte)
	defer buffers.Put(buffer)
	var list []byte
	for {
		n, readErr := io.ReadFull(r, buffer[:])
		if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
			return content, readErr
		}
		if n > 0 || list == nil {
			if content.ID, err = put(buffer[:n]); err != nil {
				return content, err
			}
			list = append(list, content.ID[:]...)
		}
		if content.Size += int64(n); readErr != nil {
			break
		}
	}
	if content.Size > chunkSize {
		content.ID, err = put(list)
	}
	return content, err
}

// Chunks returns the blobs that hold the content's bytes, in order.
func (s *Store) Chunks(content Content) ([]ID, error) {
	if content.Size <= chunkSize {
		return []ID{content.ID}, nil
	}
	list, err := s.Get(content.ID)
	var ids []ID
	for id := range slices.Chunk(list, len(ID{})) {
		ids = append(ids, ID(id))
	}
	return ids, err
}

// Copy writes the content to w.
func (s *Store) Copy(w io.Writer, content Content) error {
	ids, err := s.Chunks(content)
	if err != nil {
		return err
	}
	for _, id := range ids {
		data, err := s.Get(id)
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
