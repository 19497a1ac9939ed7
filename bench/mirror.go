package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing/fstest"
)

const (
	filesPerPackage = 10
	linesPerFile    = 200
)

// mirror is an npm registry and a Go module proxy, with generated packages. It holds each path's reply.
type mirror map[string][]byte

// selfMark stands for the address that a client asked.
const selfMark = "@MIRROR@"

func newMirror(count int) mirror {
	m := mirror{}
	for n := 1; n <= count; n++ {
		name := fmt.Sprintf("package%d", n)
		m["/"+name+".tgz"] = packTar(sources("package", "package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name), "js"))
		m["/"+name] = fmt.Appendf(nil, `{"name": %[1]q, "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0", "dist": {"tarball": "%[2]s/%[1]s.tgz"}}}}`, name, selfMark)

		module := fmt.Sprintf("example.com/module%d", n)
		version, goMod := "/"+module+"/@v/v1.0.0", "module "+module+"\n\ngo 1.21\n"
		m[version+".info"], m[version+".mod"] = []byte(`{"Version": "v1.0.0"}`), []byte(goMod)
		m[version+".zip"] = packZip(sources(module+"@v1.0.0", "go.mod", goMod, "go"))
	}
	return m
}

func (m mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, found := m[r.URL.Path]
	if !found {
		http.NotFound(w, r)
		return
	}
	if !strings.Contains(r.URL.Path, ".") {
		w.Header().Set("Content-Type", "application/json")
		reply = bytes.ReplaceAll(reply, []byte(selfMark), []byte("http://"+r.Host))
	}
	_, _ = w.Write(reply)
}

// sources makes a package's files, which compress about as well as code.
func sources(dir, manifest, manifestText, extension string) fstest.MapFS {
	files := fstest.MapFS{dir + "/" + manifest: {Data: []byte(manifestText), Mode: 0o644}}
	for i := range filesPerPackage {
		var text []byte
		for range linesPerFile {
			text = fmt.Appendf(text, "// a line of this file, with the number %d\n", rand.Uint64()) //nolint:gosec // filler
		}
		files[fmt.Sprintf("%s/file%d.%s", dir, i, extension)] = &fstest.MapFile{Data: text, Mode: 0o644}
	}
	return files
}

// inMemory takes the errors of work that touches only memory, and so cannot fail.
func inMemory(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func packTar(files fs.FS) []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	inMemory(archive.AddFS(files), archive.Close(), compressor.Close())
	return packed.Bytes()
}

// packZip adds no entries for folders, which a module's archive may not have above its own.
func packZip(files fstest.MapFS) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, file := range files {
		entry, err := archive.Create(name)
		inMemory(err)
		_, err = entry.Write(file.Data)
		inMemory(err)
	}
	inMemory(archive.Close())
	return packed.Bytes()
}
