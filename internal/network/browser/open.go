package browser

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
)

// startTime is how long an opener has to fail. One that runs for longer is the browser itself.
const startTime = time.Second

// Open shows a login in the browser of the user whose shell has hostEnv. The browser outlives the sandbox.
func Open(projectRoot string, hostEnv []string, login Login) error {
	failure := errors.New("this machine has no program that opens a browser (set BROWSER to one)")
	for _, argv := range openers(hostEnv, login.URL) {
		command := hostcmd.Program(context.Background(), projectRoot, hostEnv, argv...)
		ended := make(chan error, 1)
		go func() { ended <- command.Run() }()
		select {
		case <-time.After(startTime):
			return nil
		case err := <-ended:
			if err == nil {
				return nil
			} else if !hostcmd.IsMissing(err) {
				failure = fmt.Errorf("%s failed on the host (%w)", argv[0], err)
			}
		}
	}
	return failure
}

// openers lists the commands to try. By convention BROWSER is a list with colons, in which %s stands for the URL.
func openers(hostEnv []string, url string) [][]string {
	var commands [][]string
	for entry := range strings.SplitSeq(hostcmd.Getenv(hostEnv, "BROWSER"), ":") {
		argv, _ := shellwords.Split(entry) // no words, no command
		if _, err := exec.LookPath(entry); err == nil {
			argv = []string{entry} // a path with spaces
		}
		if len(argv) == 0 {
			continue
		}
		if !strings.Contains(entry, "%s") {
			argv = append(argv, url)
		} else if at := slices.Index(argv, "%s"); at > 0 {
			argv[at] = url
		} else {
			continue // within a longer word, such as a script for `sh -c`, the URL could become code
		}
		commands = append(commands, argv)
	}
	if runtime.GOOS == "darwin" {
		return append(commands, []string{"open", url})
	}
	if hostcmd.Getenv(hostEnv, "WSL_DISTRO_NAME") != "" {
		commands = append(commands, []string{"wslview", url})
	}
	return append(commands, []string{"xdg-open", url})
}
