package hostimage

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

const png = "\x89PNG\r\n\x1a\npixels"

func TestDropped(t *testing.T) {
	unquoted := filepath.Join(t.TempDir(), "it's (1).png")
	require.NoError(t, os.WriteFile(unquoted, nil, 0o600))
	for text, paths := range map[string][]string{
		unquoted:                             {unquoted},
		"/Shot\\ 9.41\u202fAM.png ":          {"/Shot 9.41\u202fAM.png"},
		`'/it'\''s.JPG' "/b c.gif"`:          {"/it's.JPG", "/b c.gif"},
		"file:///a%20b.png\r\nfile:///c.png": {"/a b.png", "/c.png"},
		"~/x/../a.webp":                      {"/home/me/a.webp"},
		"file://elsewhere/a.png":             nil,
		"/a.png and /b.png":                  nil,
		"/a.png; /b.png":                     nil,
		"/etc/passwd /a.png":                 nil,
		"file:///a%1b.png":                   nil,
		"a.png":                              nil,
	} {
		assert.Equal(t, paths, Dropped(text, "/home/me"), text)
	}
}

func FuzzEscapedPathsReadBack(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		path := "/no-such-folder/" + rapid.StringMatching(`[ -.0-~é]{1,12}`).Draw(t, "name") + ".png"
		assert.Equal(t, []string{path}, Dropped(Escape(path), "/"))
	})
}

func TestReadGivesOnlyImagesOutsideTheProject(t *testing.T) {
	root, outside := hostpath.RealPath(t.TempDir()), t.TempDir()
	at := func(name string) string { return filepath.Join(outside, name) }
	for name, content := range map[string]string{"my shot.jpg": png, "key.png": "secret", "huge.png": png} {
		require.NoError(t, os.WriteFile(at(name), []byte(content), 0o600))
	}
	require.NoError(t, os.Truncate(at("huge.png"), MaxSize+1))
	require.NoError(t, syscall.Mkfifo(at("pipe.png"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "out")))

	image, err := Read(root, at("my shot.jpg"))
	require.NoError(t, err)
	assert.Equal(t, Image{Name: "my-shot.png", Data: []byte(png)}, image)
	for path, want := range map[string]error{
		at("key.png"): ErrNone, at("pipe.png"): ErrNone, at("gone.png"): ErrNone, at("huge.png"): errTooLarge,
		filepath.Join(root, "out/my shot.jpg"): ErrInProject,
	} {
		_, err := Read(root, path)
		assert.ErrorIs(t, err, want, path)
	}
}

func TestLinuxClipboardTools(t *testing.T) {
	bin := t.TempDir()
	read := func(env ...string) ([]byte, error) {
		return desktop{"/no-such-project", append(env, "PATH="+bin)}.readLinux(t.Context())
	}
	_, err := read()
	require.ErrorIs(t, err, ErrNone, "no display")
	_, err = read("WAYLAND_DISPLAY=none", "DISPLAY=none")
	require.ErrorContains(t, err, "install wl-clipboard")

	tool := "#!/bin/sh\nif [ $1 = --list-types ]; then echo $TYPES; else printf %s \"$*\"; fi\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "wl-paste"), []byte(tool), 0o700))
	data, err := read("WAYLAND_DISPLAY=none", "TYPES=text/plain image/jpeg")
	require.NoError(t, err)
	assert.Equal(t, "--no-newline --type image/jpeg", string(data))
	_, err = read("WAYLAND_DISPLAY=none", "TYPES=text/plain image/svg+xml")
	require.ErrorIs(t, err, ErrNone)
}

func TestDecodeAppleScript(t *testing.T) {
	data, err := decodeAppleScript([]byte("«data PNGf89504E47»\n"))
	require.NoError(t, err)
	assert.Equal(t, "\x89PNG", string(data))
	_, err = decodeAppleScript(nil)
	require.ErrorIs(t, err, ErrNone)
}
