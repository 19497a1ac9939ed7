package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const accessHeader = "OpenSandbox-Secure-Access"

func routeExecd(api *http.ServeMux) {
	for route, handle := range map[string]func(http.ResponseWriter, *http.Request, []string) error{
		"GET /ping":             func(http.ResponseWriter, *http.Request, []string) error { return nil },
		"POST /command":         command,
		"POST /pty":             createShell,
		"GET /pty/{shell}/ws":   attachShell,
		"DELETE /pty/{shell}":   deleteShell,
		"GET /files/info":       info,
		"GET /files/download":   download,
		"POST /files/upload":    upload,
		"POST /files/mv":        move,
		"GET /directories/list": listFolder,
		"POST /directories":     makeFolders,
		"DELETE /directories": func(_ http.ResponseWriter, r *http.Request, _ []string) error {
			return os.RemoveAll(resolve(r.FormValue("path")))
		},
	} {
		api.HandleFunc(strings.Replace(route, " ", " /v1/sandboxes/{id}/proxy/44772", 1), func(w http.ResponseWriter, r *http.Request) {
			var found sandbox
			with(func(_ http.ResponseWriter, _ *http.Request, s *sandbox) { found = *s })(w, r)
			if found.ID == "" {
				return
			}
			if found.Status.State != "Running" || r.Header.Get(accessHeader) != found.ID {
				fault(route + " while frozen, or without the endpoint's header")
			}
			if err := handle(w, r, found.env); errors.Is(err, fs.ErrNotExist) {
				refuse(w, 404, "FILE_NOT_FOUND", "file not found. "+err.Error())
			} else if err != nil {
				refuse(w, 500, "RUNTIME_ERROR", "error accessing file: "+err.Error())
			}
		})
	}
}

// resolve expands variables, as execd does.
func resolve(path string) string {
	if path = os.ExpandEnv(path); path == "~" || strings.HasPrefix(path, "~/") {
		path = os.Getenv("HOME") + path[1:]
	}
	path, _ = filepath.Abs(path)
	return path
}

func command(w http.ResponseWriter, r *http.Request, _ []string) error {
	var request struct{ Command string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return err
	}
	fmt.Fprint(w, `{"type":"init","text":"1"}`+"\n\n")
	if exec.Command("bash", "-c", request.Command).Run() != nil {
		fmt.Fprint(w, `{"type":"error","error":{"ename":"CommandExecError","evalue":"1"}}`+"\n\n")
	} else {
		fmt.Fprint(w, `{"type":"execution_complete"}`+"\n\n")
	}
	return nil
}

func describe(path string) (object, error) {
	stat, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	mode, _ := strconv.Atoi(fmt.Sprintf("%o", stat.Mode().Perm()))
	kind := map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "symlink"}[stat.Mode().Type()]
	return object{"path": path, "type": kind, "size": stat.Size(), "modified_at": stat.ModTime(), "owner": "root", "group": "root", "mode": mode}, nil
}

func info(w http.ResponseWriter, r *http.Request, _ []string) error {
	described, err := describe(resolve(r.FormValue("path")))
	if err == nil {
		reply(w, 200, object{r.FormValue("path"): described})
	}
	return err
}

func listFolder(w http.ResponseWriter, r *http.Request, _ []string) error {
	depth, _ := strconv.Atoi(r.FormValue("depth"))
	root, entries := resolve(r.FormValue("path")), []object{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if described, err := describe(path); err == nil {
			entries = append(entries, described)
		}
		if below, _ := filepath.Rel(root, path); entry.IsDir() && strings.Count(below, "/")+1 >= depth {
			return fs.SkipDir
		}
		return nil
	})
	if err == nil {
		reply(w, 200, entries)
	}
	return err
}

func download(w http.ResponseWriter, r *http.Request, _ []string) error {
	content, err := os.ReadFile(resolve(r.FormValue("path")))
	if err == nil {
		_, _ = w.Write(content)
	}
	return err
}

func upload(_ http.ResponseWriter, r *http.Request, _ []string) error {
	var metadata struct {
		Path string
		Mode int
	}
	described, _, err := r.FormFile("metadata")
	if err != nil {
		return err
	}
	file, _, err := r.FormFile("file")
	if err := errors.Join(err, json.NewDecoder(described).Decode(&metadata)); err != nil {
		return err
	}
	content, _ := io.ReadAll(file)
	path := resolve(metadata.Path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o777)); err != nil || metadata.Mode == 0 {
		return err
	}
	mode, _ := strconv.ParseUint(strconv.Itoa(metadata.Mode), 8, 32)
	return os.Chmod(path, fs.FileMode(mode))
}

func move(_ http.ResponseWriter, r *http.Request, _ []string) error {
	var moves []struct{ Src, Dest string }
	err := json.NewDecoder(r.Body).Decode(&moves)
	for _, one := range moves {
		if _, err := os.Stat(resolve(one.Dest)); err == nil {
			return errors.New("destination path already exists: " + one.Dest)
		}
		err = os.Rename(resolve(one.Src), resolve(one.Dest))
	}
	return err
}

func makeFolders(_ http.ResponseWriter, r *http.Request, _ []string) error {
	var folders object
	err := json.NewDecoder(r.Body).Decode(&folders)
	for path := range folders {
		err = os.MkdirAll(resolve(path), 0o755)
	}
	return err
}
