package e2b

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// errExists is what makes the SDKs' makeDir return false.
var errExists = errors.New("the folder exists already")

func (c call) file(path string) wire.FileRequest { return wire.FileRequest{Path: path, User: c.user()} }

func entryReply(entry wire.Entry, err error) (e2bwire.EntryReply, error) {
	return e2bwire.EntryReply{Entry: e2bwire.EntryOf(entry)}, err
}

func stat(c call, in e2bwire.FileRequest) (e2bwire.EntryReply, error) {
	return entryReply(c.box.Stat(c.Context(), c.file(in.Path)))
}

func makeDir(c call, in e2bwire.FileRequest) (e2bwire.EntryReply, error) {
	entry, err := c.box.MakeDir(c.Context(), c.file(in.Path))
	if errors.Is(err, fs.ErrExist) && operate.IsFolder(c.Context(), c.box, in.Path) {
		err = fmt.Errorf("%s: %w", in.Path, errExists)
	}
	return entryReply(entry, err)
}

func move(c call, in e2bwire.FileRequest) (e2bwire.EntryReply, error) {
	file := c.file(in.Source)
	file.To = in.Destination
	return entryReply(c.box.Move(c.Context(), file))
}

func remove(c call, in e2bwire.FileRequest) (e2bwire.Empty, error) {
	err := c.box.Remove(c.Context(), c.file(in.Path))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return e2bwire.Empty{}, err
}

func listDir(c call, in e2bwire.FileRequest) (e2bwire.Listing, error) {
	dir := c.file(in.Path)
	dir.Depth = in.Depth
	entries, err := c.box.List(c.Context(), dir)
	shown := make([]e2bwire.Entry, len(entries))
	for i, entry := range entries {
		shown[i] = e2bwire.EntryOf(entry)
	}
	return e2bwire.Listing{Entries: shown}, err
}

func download(c call) error {
	return exchange.SendFile(c.w, c.Request, c.box, c.file(c.URL.Query().Get("path")))
}

func upload(c call) error {
	if c.Header.Get("Content-Encoding") == "gzip" {
		plain, err := gzip.NewReader(c.Body)
		if err != nil {
			return provider.Invalid("the upload is not gzip: "+err.Error(), "leave Content-Encoding out")
		}
		c.Body = plain
	}
	written := []object{}
	err := eachUpload(c.Request, func(name string, content io.Reader) error {
		if err := exchange.Required("path", name); err != nil {
			return err
		}
		entry, err := c.box.WriteFile(c.Context(), c.file(name), content)
		written = append(written, object{"name": path.Base(entry.Path), "path": entry.Path, "type": "file"})
		return err
	})
	if err == nil {
		exchange.Reply(c.w, http.StatusOK, written)
	}
	return err
}

// eachUpload passes on the files of a request as they arrive. A path in the query wins, since a signature covers only that.
func eachUpload(r *http.Request, write func(name string, content io.Reader) error) error {
	given := r.URL.Query().Get("path")
	parts, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return write(given, r.Body)
	}
	for err == nil {
		part, partErr := parts.NextPart()
		if partErr == io.EOF { // a request that is cut short wraps EOF
			return nil
		}
		if err = partErr; err != nil || part.FormName() != "file" {
			continue
		}
		// Part.FileName would drop the folders.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		if err := write(cmp.Or(given, disposition["filename"]), part); err != nil {
			return err
		}
	}
	return provider.Invalid("the upload is not a whole multipart form: "+err.Error(), "send it again")
}
