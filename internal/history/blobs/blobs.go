// Package blobs stores content once, under its SHA-256, in a few large files.
// The caller keeps other processes out while it loads, writes or compacts.
package blobs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
)

// ErrDamaged means that stored content is missing, or is not what was stored.
var ErrDamaged = errors.New("the stored copy is missing or damaged")

// ID names a blob.
type ID [sha256.Size]byte

// Sum names content without storing it.
func Sum(data []byte) (ID, error) { return sha256.Sum256(data), nil }

// MarshalText returns the id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%q is not a SHA-256", text)
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Store is a folder of packs. Put and Has may be called side by side.
type Store struct {
	dir string

	mutex   sync.Mutex
	packs   map[string]*pack
	pending *packWriter
}

// At returns the store in dir, and reads nothing yet.
func At(dir string) *Store { return &Store{dir: dir, packs: map[string]*pack{}} }

// Load opens the packs that exist now, and closes all others. It passes over
// a damaged pack, so that what it held is stored again.
func (s *Store) Load() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	packs := map[string]*pack{}
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		if known := s.packs[path]; known != nil {
			packs[path] = known
			delete(s.packs, path)
		} else if strings.HasSuffix(path, packSuffix) {
			if opened, openErr := openPack(path); openErr == nil {
				packs[path] = opened
			} else if !errors.Is(openErr, ErrDamaged) {
				err = openErr
			}
		}
	}
	s.Close()
	s.packs = packs
	return err
}

// Close releases the packs, and drops what was not committed.
func (s *Store) Close() {
	for _, p := range s.packs {
		_ = p.file.Close()
	}
	if s.pending != nil {
		s.pending.discard()
	}
	s.packs, s.pending = map[string]*pack{}, nil
}

func (s *Store) find(id ID) (*pack, span) {
	for _, p := range s.packs {
		if at, found := p.find(id); found {
			return p, at
		}
	}
	return nil, span{}
}

// Has reports whether a blob has been committed.
func (s *Store) Has(id ID) bool {
	p, _ := s.find(id)
	return p != nil
}

// Get returns a committed blob, checked against its id.
func (s *Store) Get(id ID) ([]byte, error) {
	p, at := s.find(id)
	if p == nil {
		return nil, ErrDamaged
	}
	compressed, err := p.read(at)
	if err != nil {
		return nil, err
	}
	data, err := s2.Decode(nil, compressed)
	if err != nil || sha256.Sum256(data) != id {
		return nil, ErrDamaged
	}
	return data, nil
}

// Put stores a blob at the next Commit.
func (s *Store) Put(data []byte) (id ID, err error) {
	if id = sha256.Sum256(data); s.Has(id) {
		return id, nil
	}
	return id, s.add(id, s2.Encode(nil, data))
}

func (s *Store) add(id ID, compressed []byte) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.pending == nil {
		if s.pending, err = newPackWriter(s.dir); err != nil {
			return err
		}
	}
	return s.pending.add(id, compressed)
}

// Commit returns once the new blobs are on the disk.
func (s *Store) Commit() error {
	if s.pending == nil {
		return nil
	}
	p, err := s.pending.finish()
	if s.pending = nil; err == nil {
		s.packs[p.file.Name()] = p
	}
	return err
}

// Compact frees the room of the blobs that are not live, and merges small packs.
// A large pack stays until a quarter of it is waste.
func (s *Store) Compact(live map[ID]bool) error {
	const small = 4 << 20
	var spent []string
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), partialSuffix) { // left by a process that was killed
			spent = append(spent, filepath.Join(s.dir, entry.Name()))
		}
	}
	for path, p := range s.packs {
		var size, waste int64
		for i := range p.rows() {
			id, at := p.row(i)
			if size += int64(at.length); !live[id] {
				waste += int64(at.length)
			}
		}
		if size > small && waste < size/4 {
			continue
		}
		if err := s.copyLive(p, live); err != nil {
			return err
		}
		spent = append(spent, path)
	}
	if err := s.Commit(); err != nil {
		return err
	}
	for _, path := range spent {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return s.Load()
}

func (s *Store) copyLive(p *pack, live map[ID]bool) error {
	for i := range p.rows() {
		if id, at := p.row(i); live[id] {
			compressed, err := p.read(at)
			if err == nil {
				err = s.add(id, compressed)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Packs is the number of packs at the last Load.
func (s *Store) Packs() int { return len(s.packs) }
