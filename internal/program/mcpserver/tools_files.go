package mcpserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	maxFile     = 256 << 10
	maxEntries  = 1000
	fileTimeout = time.Minute
)

type readInput struct {
	Path     string `json:"path" jsonschema:"absolute, or from the working folder"`
	Encoding string `json:"encoding,omitempty" jsonschema:"utf-8 (the default) or base64"`
	target
}

type writeInput struct {
	Path    string `json:"path" jsonschema:"absolute, or from the working folder"`
	Content string `json:"content" jsonschema:"the whole text of the file"`
	target
}

type listInput struct {
	Path string `json:"path,omitempty" jsonschema:"the folder (/), where . is the working folder"`
	target
}

func (c *client) useFiles(ctx context.Context, in target, work func(context.Context, provider.Files) (any, error)) (any, error) {
	return c.use(ctx, in.SandboxID, fileTimeout, func(box provider.Sandbox) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, fileTimeout)
		defer cancel()
		return work(ctx, box)
	})
}

func (c *client) readFile(ctx context.Context, in readInput) (any, error) {
	encoding := strings.ToLower(cmp.Or(in.Encoding, "utf-8"))
	if encoding != "utf-8" && encoding != "utf8" && encoding != "base64" {
		return nil, provider.Invalid(fmt.Sprintf("%q is not a known encoding", in.Encoding), "use utf-8 or base64")
	}
	return c.useFiles(ctx, in.target, func(ctx context.Context, box provider.Files) (any, error) {
		file, err := box.ReadFile(ctx, wire.FileRequest{Path: in.Path})
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
		if err != nil {
			return nil, err
		}
		result := map[string]any{}
		if len(data) > maxFile {
			end := maxFile
			for encoding != "base64" && end > maxFile-utf8.UTFMax && !utf8.RuneStart(data[end]) {
				end--
			}
			data, result["truncated"] = data[:end], true
			result["note"] = fmt.Sprintf("the file is cut at the limit of %d KiB; read the rest with run_command", maxFile>>10)
		}
		switch {
		case encoding == "base64":
			result["content"] = base64.StdEncoding.EncodeToString(data)
		case utf8.Valid(data):
			result["content"] = string(data)
		default:
			return nil, &provider.Error{Code: provider.CodeFile, Message: in.Path + " is not UTF-8 text", Suggestion: "set encoding to base64"}
		}
		return result, nil
	})
}

func (c *client) writeFile(ctx context.Context, in writeInput) (any, error) {
	return c.useFiles(ctx, in.target, func(ctx context.Context, box provider.Files) (any, error) {
		_, err := box.WriteFile(ctx, wire.FileRequest{Path: in.Path}, strings.NewReader(in.Content))
		return map[string]any{"success": true, "bytes_written": len(in.Content)}, err
	})
}

func (c *client) listFiles(ctx context.Context, in listInput) (any, error) {
	return c.useFiles(ctx, in.target, func(ctx context.Context, box provider.Files) (any, error) {
		entries, err := box.List(ctx, wire.FileRequest{Path: cmp.Or(in.Path, "/")})
		result := map[string]any{}
		if len(entries) > maxEntries {
			result["truncated"], result["note"] = true, fmt.Sprintf("the list is cut at the limit of %d, out of %d entries", maxEntries, len(entries))
			entries = entries[:maxEntries]
		}
		files := make([]map[string]any, len(entries))
		for i, entry := range entries {
			files[i] = map[string]any{"name": path.Base(entry.Path), "path": entry.Path, "type": entry.Kind(), "size": entry.Size}
		}
		result["files"] = files
		return result, err
	})
}
