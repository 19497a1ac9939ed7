package hostgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	fetchTimeLimit = 120 * time.Second
	fetchSizeLimit = 512 << 20
)

// Remote is somebody else's repository.
type Remote struct {
	URL string
	// Protocol is the one transport that git may use, such as https.
	Protocol string
}

// Fetch makes the empty folder dir a bare repository with the one commit that ref names. Nothing
// is checked out, no redirect is followed, and no config, hook or stored password of the user's is used.
func (r Remote) Fetch(ctx context.Context, dir, ref string) (ObjectID, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeLimit, fmt.Errorf("git took more than %.0f s", fetchTimeLimit.Seconds()))
	defer cancel()
	go watchSize(ctx, dir, stop)

	if _, err := r.run(ctx, dir, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	if _, err := r.run(ctx, dir, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", r.URL, cmp.Or(ref, "HEAD")); err != nil {
		return "", err
	}
	commit, err := r.run(ctx, dir, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return ObjectID(strings.TrimSpace(string(commit))), err
}

func (r Remote) run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	settings := []string{
		"-c", "http.followRedirects=false", "-c", "credential.helper=", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		// One pack is what watchSize measures.
		"-c", "fetch.unpackLimit=1",
		// A git that outlives a killed agentbox does not wait for ever.
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120",
	}
	cmd := command(ctx, dir, slices.Concat(settings, args)...)
	cmd.Env = r.environment(dir)
	// In a session of its own ssh has no terminal to ask on, and all of git's helpers can be ended.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	output, err := capture(cmd, args[0], nil)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection holds the pipes
		return output, nil
	case err != nil && !errors.Is(err, ErrNoGit):
		return nil, errors.New(strings.Join(strings.Fields(strings.Replace(err.Error(), " in "+dir, "", 1)), " "))
	}
	return output, err
}

// environment keeps only what it takes to reach a server. HOME is elsewhere because git reads ~/.netrc,
// while ssh finds its keys through the account.
func (r Remote) environment(dir string) []string {
	env := []string{
		"HOME=" + dir, "GIT_DIR=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=" + r.Protocol, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
	}
	if file := cmp.Or(os.Getenv("GIT_SSL_CAINFO"), os.Getenv("SSL_CERT_FILE")); file != "" {
		env = append(env, "GIT_SSL_CAINFO="+file)
	}
	for _, entry := range os.Environ() {
		switch name, _, _ := strings.Cut(entry, "="); strings.ToUpper(name) {
		case "PATH", "TMPDIR", "DEVELOPER_DIR", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY":
			env = append(env, entry)
		}
	}
	return env
}

// watchSize stops a download that would fill the disk. Git has no such limit for a fetch.
func watchSize(ctx context.Context, dir string, stop context.CancelCauseFunc) {
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		packs, _ := os.ReadDir(filepath.Join(dir, "objects", "pack")) // it may not exist yet
		for _, pack := range packs {
			if info, err := pack.Info(); err == nil && info.Size() > fetchSizeLimit {
				stop(fmt.Errorf("the commit is larger than %d MiB", fetchSizeLimit>>20))
			}
		}
	}
}
