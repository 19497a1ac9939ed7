package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const byteOrderMark = "\ufeff"

// Edit replaces a user's file with what change makes of its decoded text, which is empty for a missing file.
// The file keeps its permissions, its line ends, a UTF-8 byte order mark, and a link that leads to it. A new one is private.
func Edit(path string, change func(text string) (string, error)) (changed bool, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if _, err := os.Readlink(path); err == nil {
		return false, fmt.Errorf("%s is a link to a missing file; create that file, or remove the link", path)
	}
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	before := string(Decode(raw))
	after, err := change(before)
	if err != nil || after == before {
		return false, err
	}
	if strings.Count(before, Unreadable) > bytes.Count(raw, []byte(Unreadable)) {
		return false, fmt.Errorf("%s was left as it is: some of its characters cannot be read, and would be lost; save it as UTF-8", path)
	}
	edited := []byte(after)
	if bytes.Contains(raw, []byte("\r\n")) {
		edited = bytes.ReplaceAll(edited, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(raw, []byte(byteOrderMark)) {
		edited = append([]byte(byteOrderMark), edited...)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(path, edited, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
