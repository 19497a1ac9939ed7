// Package hostimage reads an image that the user pasted, from the host's clipboard
// or from a file. Nothing that is not an image comes out of it.
package hostimage

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// MaxSize bounds an image.
const MaxSize = 32 << 20

// ErrNone means that there is no image.
var ErrNone = errors.New("no image")

var errTooLarge = fmt.Errorf("it is larger than %d MiB; scale it down, or save it in the project", MaxSize>>20)

// mediaTypes are the formats that agents take, best first.
var mediaTypes = []string{"image/png", "image/jpeg", "image/webp", "image/gif"}

// Image has a Name that needs no quoting, and whose extension fits its Data.
type Image struct {
	Name string
	Data []byte
}

func newImage(stem string, data []byte) (Image, error) {
	const maxStem = 64
	if len(data) > MaxSize {
		return Image{}, errTooLarge
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains(mediaTypes, mediaType) {
		return Image{}, ErrNone
	}
	stem = strings.Map(func(r rune) rune {
		if isPlain(r) {
			return r
		}
		return '-'
	}, stem)
	return Image{Name: stem[:min(len(stem), maxStem)] + "." + strings.TrimPrefix(mediaType, "image/"), Data: data}, nil
}

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' || r == '.'
}
