package transcript

import (
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const (
	tailSize  = 4 << 10
	flushSize = 1 << 20
	maxLines  = 2 << 20
)

// Mark is the point up to which the lines of one copy are also in the other.
type Mark struct {
	// Stamp is the file's while nothing has been added since.
	Stamp statcache.Stamp
	Size  int64
	// Tail is a checksum of the bytes before Size, which tells a file that grew from one that was rewritten.
	Tail uint32
}

// Copy is one side's file, open for reading and appending, and its Mark, which Carry moves.
type Copy struct {
	*os.File
	Mark Mark
}

func (c *Copy) tail(size int64) uint32 {
	buffer := make([]byte, min(size, tailSize))
	if _, err := c.ReadAt(buffer, size-int64(len(buffer))); err != nil {
		return 0
	}
	return crc32.ChecksumIEEE(buffer)
}

// Grown reports whether the file has only been added to since its Mark.
func (c *Copy) Grown() bool { return c.Mark.Size > 0 && c.tail(c.Mark.Size) == c.Mark.Tail }

func (c *Copy) markAt(size int64) error {
	info, err := c.Stat()
	if err != nil {
		return err
	}
	c.Mark = Mark{Size: size, Tail: c.tail(size)}
	if info.Size() == size {
		c.Mark.Stamp = statcache.OfInfo(info)
	}
	return nil
}

// Restamp keeps the Mark current after a change to the file's times.
func (c *Copy) Restamp() error { return c.markAt(c.Mark.Size) }

// Carry appends to one copy the lines that only the other has, and returns their number. It
// never changes or removes a line, so it is safe to repeat, and safe while an agent appends.
// Where only from has grown, it reads just the new part.
func (f Format) Carry(from, to *Copy) (carried int, err error) {
	source, sourceErr := from.Stat()
	target, targetErr := to.Stat()
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return 0, err
	}
	var start int64
	present := map[[16]byte]int{}
	if target.Size() == to.Mark.Size && to.Grown() && from.Grown() {
		start = from.Mark.Size
	} else if err := f.count(io.NewSectionReader(to, 0, target.Size()), present); err != nil {
		return 0, err
	}

	out := appender{to: to, size: target.Size()}
	done, err := eachLine(io.NewSectionReader(from, start, source.Size()-start), func(line []byte) error {
		if line = f.portable(line); line == nil {
			return nil
		}
		if len(present) > 0 && present[digest(line)] > 0 {
			present[digest(line)]--
			return nil
		}
		carried++
		return out.add(line)
	})
	if err = errors.Join(err, out.flush()); err != nil {
		return carried, err
	}
	if anyLeft(present) {
		to.Mark = Mark{} // it has lines to give in return
		return carried, from.markAt(start + done)
	}
	return carried, errors.Join(from.markAt(start+done), to.markAt(out.size))
}

func anyLeft(present map[[16]byte]int) bool {
	for _, left := range present {
		if left > 0 {
			return true
		}
	}
	return false
}

func (f Format) count(r io.Reader, lines map[[16]byte]int) error {
	_, err := eachLine(r, func(line []byte) error {
		if line = f.portable(line); line != nil {
			lines[digest(line)]++
		}
		if len(lines) > maxLines {
			return errors.New("it has over two million lines")
		}
		return nil
	})
	return err
}

func digest(line []byte) [16]byte {
	sum := sha256.Sum256(line)
	return [16]byte(sum[:16])
}

// appender writes whole lines only, so that they cannot mix with an agent's.
type appender struct {
	to      *Copy
	size    int64
	pending []byte
	started bool
}

func (a *appender) add(line []byte) error {
	if last := []byte{'\n'}; !a.started && a.size > 0 {
		if _, err := a.to.ReadAt(last, a.size-1); err != nil || last[0] != '\n' {
			a.pending = append(a.pending, '\n')
		}
	}
	a.started = true
	if a.pending = append(append(a.pending, line...), '\n'); len(a.pending) < flushSize {
		return nil
	}
	return a.flush()
}

func (a *appender) flush() error {
	if len(a.pending) == 0 {
		return nil
	}
	written, err := a.to.Write(a.pending)
	a.size, a.pending = a.size+int64(written), a.pending[:0]
	return err
}
