package manual

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
)

// Tests returns the names of the checkout's tests, whatever their build tags.
func Tests(checkout string) (map[string]bool, error) {
	files, declaration, names := os.DirFS(checkout), regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Benchmark)\w+)\(`), map[string]bool{}
	return names, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			names[string(match[1])] = true
		}
		return err
	})
}
