package programcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/inquire"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// shownFile is an entry as --json prints it.
type shownFile struct {
	Name        string    `json:"name"`
	Path        string    `json:"path"`
	Type        string    `json:"type"`
	Size        int64     `json:"size"`
	Permissions string    `json:"permissions"`
	Owner       string    `json:"owner"`
	Group       string    `json:"group"`
	Modified    time.Time `json:"modified_at,omitzero"`
	LinkTarget  string    `json:"symlink_target,omitempty"`
}

func showFile(entry wire.Entry) shownFile {
	kind := entry.Kind()
	return shownFile{
		Name: path.Base(entry.Path), Path: entry.Path, Type: kind, Size: entry.Size, Permissions: fmt.Sprintf("%04o", entry.Mode.Perm()),
		Owner: entry.Owner, Group: entry.Group, Modified: entry.Modified, LinkTarget: entry.LinkTarget,
	}
}

func (a *app) filesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "files", Short: "Work with the files of a sandbox", Example: "  agentbox sandbox files list $id /tmp"}
	cmd.AddCommand(a.filesListCommand(), a.filesStatCommand(), a.filesMkdirCommand(), a.filesRemoveCommand(), a.filesMoveCommand(), a.filesSearchCommand())
	return cmd
}

// onPath completes a command that takes a path as an argument or with --path. With no byDefault, it needs one.
func (a *app) onPath(cmd *cobra.Command, byDefault string, run func(context.Context, provider.Files, wire.FileRequest) error) *cobra.Command {
	flag := cmd.Flags().StringP("path", "p", "", "the `PATH`, in place of the argument")
	var chosen string
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := cobra.RangeArgs(1, 2)(cmd, args); err != nil {
			return err
		}
		chosen = cmp.Or(*flag, append(args[1:], "")[0], byDefault)
		if chosen == "" || *flag != "" && len(args) > 1 {
			return errors.New("give one path")
		}
		return nil
	}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		return run(ctx, box, wire.FileRequest{Path: chosen})
	})
}

func (a *app) listFiles(entries []wire.Entry, err error) error {
	if err != nil {
		return err
	}
	files, paths := make([]shownFile, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		files[i], paths[i] = showFile(entry), entry.Path
	}
	if a.out.Quiet {
		return a.result(files, paths...)
	}
	return listing(a, files, []string{"TYPE", "MODE", "OWNER", "SIZE", "MODIFIED", "PATH"}, func(f shownFile) []string {
		return []string{f.Type, f.Permissions, f.Owner, fmt.Sprint(f.Size), timeText(f.Modified), f.Path}
	})
}

func (a *app) filesListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list ID [PATH]", Short: "List a folder", Example: "  agentbox sandbox files list $id /app -r"}
	recursive := cmd.Flags().BoolP("recursive", "r", false, "also list the folders below")
	return a.onPath(cmd, ".", func(ctx context.Context, box provider.Files, dir wire.FileRequest) error {
		if *recursive {
			dir.Depth = math.MaxInt32
		}
		return a.listFiles(box.List(ctx, dir))
	})
}

func (a *app) filesSearchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search ID [PATH] --pattern GLOB", Short: "Find files by name", Example: "  agentbox sandbox files search $id /app --pattern '*.py'"}
	pattern := cmd.Flags().String("pattern", "", "a `GLOB` for names, or with a slash in it for paths below the folder")
	depth := cmd.Flags().Int("max-depth", 5, "look `N` levels down")
	return a.onPath(cmd, ".", func(ctx context.Context, box provider.Files, dir wire.FileRequest) error {
		dir.Depth = *depth
		return a.listFiles(inquire.Search(ctx, box, dir, *pattern))
	})
}

func (a *app) filesStatCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stat ID PATH", Short: "Describe a file, folder or link", Example: "  agentbox sandbox files stat $id /etc/hosts"}
	return a.onPath(cmd, "", func(ctx context.Context, box provider.Files, file wire.FileRequest) error {
		entry, err := box.Stat(ctx, file)
		if err != nil {
			return err
		}
		f := showFile(entry)
		return a.details(f, "Path", f.Path, "Type", f.Type, "Target", f.LinkTarget, "Size", f.Size, "Mode", f.Permissions,
			"Owner", strings.Trim(f.Owner+":"+f.Group, ":"), "Modified", timeText(f.Modified))
	})
}

func (a *app) filesMkdirCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mkdir ID PATH", Short: "Make a folder, with its parents, unless it is there", Example: "  agentbox sandbox files mkdir $id /app/out"}
	return a.onPath(cmd, "", func(ctx context.Context, box provider.Files, dir wire.FileRequest) error {
		entry, err := box.MakeDir(ctx, dir)
		if errors.Is(err, fs.ErrExist) {
			if existing, _ := box.Stat(ctx, dir); existing.Mode.IsDir() {
				entry, err = existing, nil
			}
		}
		if err != nil {
			return err
		}
		return a.result(showFile(entry))
	})
}

func (a *app) filesRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rm ID PATH", Short: "Delete a file, or a folder with all in it", Example: "  agentbox sandbox files rm $id /app/out"}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask before deleting a folder")
	return a.onPath(cmd, "", func(ctx context.Context, box provider.Files, file wire.FileRequest) error {
		entry, err := box.Stat(ctx, file)
		if err == nil {
			err = a.confirm(ctx, *yes || !entry.Mode.IsDir(), fmt.Sprintf("Delete %s and all in it?", entry.Path))
		}
		if err == nil {
			err = box.Remove(ctx, file)
		}
		if err != nil {
			return err
		}
		return a.result(map[string]string{"removed": entry.Path})
	})
}

func (a *app) filesMoveCommand() *cobra.Command {
	var file wire.FileRequest
	cmd := &cobra.Command{
		Use: "mv ID SOURCE DESTINATION", Short: "Rename a file or folder", Example: "  agentbox sandbox files mv $id draft.txt /app/final.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 3 && file.Path+file.To == "" {
				file.Path, file.To, args = args[1], args[2], args[:1]
			}
			if len(args) != 1 || file.Path == "" || file.To == "" {
				return errors.New("give a sandbox, a source and a destination")
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&file.Path, "source", "s", "", "the `PATH` to move, in place of the argument")
	cmd.Flags().StringVarP(&file.To, "destination", "d", "", "its new `PATH`, in place of the argument")
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		if strings.HasSuffix(file.To, "/") || operate.IsFolder(ctx, box, file.To) {
			file.To = path.Join(file.To, path.Base(file.Path))
		}
		entry, err := box.Move(ctx, file)
		if err != nil {
			return err
		}
		return a.result(showFile(entry))
	})
}
