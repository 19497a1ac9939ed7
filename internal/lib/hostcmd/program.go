package hostcmd

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

// Program is Shell for one program, found on environ's PATH. No shell reads its arguments.
func Program(ctx context.Context, root string, environ []string, argv ...string) *exec.Cmd {
	command := Shell(ctx, root, environ, `exec "$@"`)
	command.Args = slices.Concat(command.Args, []string{"sh"}, argv)
	return command
}

// IsMissing reports whether a Program failed because it is not installed.
func IsMissing(err error) bool {
	const notFound = 127
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == notFound
}

// Getenv is os.Getenv for another process's variables.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
