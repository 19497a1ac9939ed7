package blobs

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
)

// A pack file is compressed blobs, then a table sorted by id, then the number of rows.
// A row is an id, an offset and a length. Numbers are big-endian.
const (
	packSuffix    = ".pack"
	partialSuffix = ".partial"
	rowSize       = len(ID{}) + 8 + 4
	trailerSize   = 8
)

type span struct {
	offset int64
	length uint32
}

// pack stays readable after another process has compacted it away, since its file stays open.
type pack struct {
	file  *os.File
	table []byte
	// end is where the blobs end and the table starts.
	end int64
}

func openPack(path string) (*pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &pack{file: file}
	if err := p.readTable(); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *pack) readTable() error {
	info, err := p.file.Stat()
	if err != nil {
		return err
	}
	var trailer [trailerSize]byte
	end := info.Size() - trailerSize
	if _, err := p.file.ReadAt(trailer[:], end); err != nil {
		return ErrDamaged
	}
	rows := binary.BigEndian.Uint64(trailer[:])
	if rows > uint64(end)/uint64(rowSize) {
		return ErrDamaged
	}
	p.table = make([]byte, int(rows)*rowSize)
	p.end = end - int64(len(p.table))
	_, err = p.file.ReadAt(p.table, p.end)
	return err
}

func (p *pack) rows() int { return len(p.table) / rowSize }

func (p *pack) row(i int) (ID, span) {
	row := p.table[i*rowSize:][:rowSize]
	place := row[len(ID{}):]
	return ID(row), span{int64(binary.BigEndian.Uint64(place)), binary.BigEndian.Uint32(place[8:])}
}

func (p *pack) find(id ID) (span, bool) {
	i, found := sort.Find(p.rows(), func(i int) int { return bytes.Compare(id[:], p.table[i*rowSize:][:len(id)]) })
	if !found {
		return span{}, false
	}
	_, at := p.row(i)
	return at, true
}

func (p *pack) read(at span) ([]byte, error) {
	if int64(at.length) > p.end {
		return nil, ErrDamaged
	}
	data := make([]byte, at.length)
	_, err := p.file.ReadAt(data, at.offset)
	return data, err
}

// packWriter makes a pack, which gets its name only when it is whole and on the disk.
type packWriter struct {
	file   *os.File
	buffer *bufio.Writer
	size   int64
	spans  map[ID]span
}

func newPackWriter(dir string) (*packWriter, error) {
	file, err := os.CreateTemp(dir, "*"+partialSuffix)
	if err != nil {
		return nil, err
	}
	return &packWriter{file: file, buffer: bufio.NewWriterSize(file, 256<<10), spans: map[ID]span{}}, nil
}

func (w *packWriter) add(id ID, compressed []byte) error {
	if _, known := w.spans[id]; known {
		return nil
	}
	w.spans[id] = span{w.size, uint32(len(compressed))}
	w.size += int64(len(compressed))
	_, err := w.buffer.Write(compressed)
	return err
}

func (w *packWriter) finish() (*pack, error) {
	defer w.discard()
	table := make([]byte, 0, len(w.spans)*rowSize+trailerSize)
	for _, id := range slices.SortedFunc(maps.Keys(w.spans), func(a, b ID) int { return bytes.Compare(a[:], b[:]) }) {
		table = append(table, id[:]...)
		table = binary.BigEndian.AppendUint64(table, uint64(w.spans[id].offset))
		table = binary.BigEndian.AppendUint32(table, w.spans[id].length)
	}
	_, err := w.buffer.Write(binary.BigEndian.AppendUint64(table, uint64(len(w.spans))))
	if err := errors.Join(err, w.buffer.Flush(), w.file.Sync()); err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(w.file.Name()), rand.Text()+packSuffix)
	if err := os.Rename(w.file.Name(), path); err != nil {
		return nil, err
	}
	return openPack(path)
}

func (w *packWriter) discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}
