package hostimage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
)

// clipboardTool is a program that reads the clipboard of a kind of display.
type clipboardTool struct {
	display, debianPackage string
	// list prints the media types on offer, and read the one that is added to it.
	list, read []string
}

var clipboardTools = []clipboardTool{
	{"WAYLAND_DISPLAY", "wl-clipboard", []string{"wl-paste", "--list-types"}, []string{"wl-paste", "--no-newline", "--type"}},
	{"DISPLAY", "xclip", []string{"xclip", "-selection", "clipboard", "-o", "-t", "TARGETS"}, []string{"xclip", "-selection", "clipboard", "-o", "-t"}},
}

type desktop struct {
	projectRoot string
	env         []string
}

// Clipboard reads the image on the clipboard of the user whose shell has hostEnv. It never asks for text.
func Clipboard(ctx context.Context, projectRoot string, hostEnv []string) (Image, error) {
	read := desktop.readLinux
	if runtime.GOOS == "darwin" {
		read = desktop.readMac
	}
	data, err := read(desktop{projectRoot, hostEnv}, ctx)
	var image Image
	if err == nil {
		image, err = newImage("clipboard", data)
	}
	if err != nil {
		return Image{}, fmt.Errorf("cannot paste an image from the clipboard: %w", err)
	}
	return image, nil
}

func (d desktop) readLinux(ctx context.Context) ([]byte, error) {
	var missing error
	for _, tool := range clipboardTools {
		if hostcmd.Getenv(d.env, tool.display) == "" {
			continue
		}
		offered, err := d.output(ctx, tool.list...)
		if hostcmd.IsMissing(err) {
			missing = cmp.Or(missing, fmt.Errorf("the host has no %s; install %s there", tool.list[0], tool.debianPackage))
			continue
		}
		for _, mediaType := range mediaTypes {
			if slices.Contains(strings.Fields(string(offered)), mediaType) {
				return d.output(ctx, slices.Concat(tool.read, []string{mediaType})...)
			}
		}
		return nil, ErrNone // the tools fail on an empty clipboard
	}
	return nil, cmp.Or(missing, ErrNone)
}

func (d desktop) readMac(ctx context.Context) ([]byte, error) {
	printed, err := d.output(ctx, "osascript", "-e", "the clipboard as «class PNGf»")
	if errors.Is(err, errTooLarge) {
		return nil, err
	}
	return decodeAppleScript(printed)
}

// decodeAppleScript reads «data PNGf89504E47…».
func decodeAppleScript(printed []byte) ([]byte, error) {
	_, digits, found := bytes.Cut(printed, []byte("data PNGf"))
	if !found {
		return nil, ErrNone
	}
	return hex.AppendDecode(nil, bytes.TrimRight(digits, "»\r\n"))
}

func (d desktop) output(ctx context.Context, argv ...string) ([]byte, error) {
	const limit = 2*MaxSize + 64 // room for hexadecimal
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := hostcmd.Program(ctx, d.projectRoot, d.env, argv...)
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(stdout, limit))
	if len(data) == limit {
		cancel()
		_ = command.Wait()
		return nil, errTooLarge
	}
	if err := cmp.Or(command.Wait(), err); err != nil {
		return nil, fmt.Errorf("%s: %w", argv[0], err)
	}
	return data, nil
}
