package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzAPlaceStaysInItsRepository(f *testing.F) {
	f.Add("https://github.com/a/b.git//c/d/@e/f")
	f.Fuzz(func(t *testing.T, text string) {
		if place, err := ParsePlace(text); err == nil {
			assert.Regexp(t, `^[\w.-]+/[\w.-]+$`, place.Owner+"/"+place.Repository)
			for _, name := range []string{place.Owner, place.Repository, place.Subdir, place.Ref} {
				assert.NotContains(t, "/"+name+"/", "/../")
			}
		}
	})
}
