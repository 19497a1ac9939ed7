package hostimage

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/client/paste"
	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
)

// ErrInProject means that the sandbox has the file already, or could decide where its path leads.
var ErrInProject = errors.New("the file is in the project")

// Dropped returns the paths in a paste that consists of nothing but image files' paths, as terminals write them.
func Dropped(text, home string) []string {
	text = strings.TrimSpace(text)
	if path, ok := localPath(text, home); ok && hostpath.Exists(path) { // some terminals quote nothing
		return []string{path}
	}
	var paths []string
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		words, err := shellwords.Split(line)
		if err != nil || len(words) == 0 {
			return nil
		}
		for _, word := range words {
			path, ok := localPath(word, home)
			if !ok {
				return nil
			}
			paths = append(paths, path)
		}
	}
	return paths
}

func localPath(word, home string) (string, bool) {
	if below, found := strings.CutPrefix(word, "~/"); found {
		word = filepath.Join(home, below)
	} else if address, err := url.Parse(word); err == nil && address.Scheme == "file" && (address.Host == "" || address.Host == "localhost") {
		word = address.Path
	}
	return filepath.Clean(word), filepath.IsAbs(word) && paste.NamesImage(word) && !strings.ContainsFunc(word, unicode.IsControl)
}

// Escape writes a path as a terminal does for a dropped file.
func Escape(path string) string {
	var escaped strings.Builder
	for _, r := range path {
		if r < unicode.MaxASCII && r != '/' && !isPlain(r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// Read reads an image file outside the project. It is ErrNone if the path names anything else.
func Read(projectRoot, path string) (Image, error) {
	if hostcmd.Steerable(projectRoot, path) {
		return Image{}, ErrInProject
	}
	data, err := readRegular(path)
	if err != nil {
		return Image{}, err
	}
	image, err := newImage(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), data)
	if err != nil {
		return Image{}, fmt.Errorf("cannot paste %s: %w", path, err)
	}
	return image, nil
}

func readRegular(path string) ([]byte, error) {
	data, _, err := plainfile.Read(os.OpenFile, path, os.O_RDONLY, MaxSize+1)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot paste the image: %w; copy it into the project", err)
	} else if err != nil {
		return nil, ErrNone
	}
	return data, nil
}
