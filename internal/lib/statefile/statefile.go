// Package statefile writes and locks the files in agentbox's own folders, which no sandbox reaches.
// Only the user can read them, the folders above them are made on demand, and a reader never sees half of one.
package statefile

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const fileMode, folderMode = 0o600, 0o700

func makeFolder(path string) error { return os.MkdirAll(filepath.Dir(path), folderMode) }

// Write replaces a file, and waits for the disk.
func Write(path string, data []byte) error {
	if err := makeFolder(path); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, fileMode, renameio.WithTempDir(filepath.Dir(path)))
}

// WriteChanged is Write, unless the file holds that text already.
func WriteChanged(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return Write(path, []byte(text))
}

// WriteCache is Write with no wait for the disk. Its reader must notice a file that a crash cut short.
func WriteCache(path string, data []byte) error {
	if err := makeFolder(path); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(fileMode))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // fails once the file is renamed
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return os.Rename(pending.Name(), path)
}

// WriteJSON is Write for a value.
func WriteJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Write(path, data)
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}
