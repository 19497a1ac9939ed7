package undo

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// staged returns the entries of a git index without the file times and caches, which any
// `git status` rewrites. The layout is that of gitformat-index(5). What does not fit it is returned whole.
func staged(index []byte, config string) (entries []byte) {
	const headerSize, modeAt, statSize, extendedFlag = 12, 24, 40, 0x4000
	if len(index) < headerSize || !bytes.HasPrefix(index, []byte("DIRC")) {
		return index
	}
	flagsAt := statSize + 20
	if strings.Contains(strings.ToLower(config), "objectformat = sha256") {
		flagsAt = statSize + 32
	}
	version, rest := binary.BigEndian.Uint32(index[4:]), index[headerSize:]
	for range binary.BigEndian.Uint32(index[8:]) {
		nameAt := flagsAt + 2
		if len(rest) >= nameAt && binary.BigEndian.Uint16(rest[flagsAt:])&extendedFlag != 0 {
			nameAt += 2
		}
		// Version 4 begins a name with a number, which may be zero. No name is empty.
		from := min(nameAt+1, len(rest))
		length := bytes.IndexByte(rest[from:], 0)
		if length < 0 {
			return index
		}
		end := from + length + 1
		entries = append(append(entries, rest[modeAt:modeAt+4]...), rest[statSize:end]...)
		if version < 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return entries
}
