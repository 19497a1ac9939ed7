//go:build stress && linux

package stress

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// ownEngine is a Docker daemon that the test may kill, on a disk that it may fill.
type ownEngine struct {
	t      *testing.T
	dir    string
	disk   disk
	daemon *exec.Cmd
}

func startOwnEngine(t *testing.T) *ownEngine {
	dir, err := harness.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	e := &ownEngine{t: t, dir: dir, disk: mountDisk(t, filepath.Join(dir, "data"), "2g")}
	t.Cleanup(e.stop)
	e.start()

	p := harness.New(t).Init()
	held := p.Hold()
	image := p.Sandboxes()[0].Image
	held.End()
	output, err := exec.Command("sh", "-c", `docker save debian:13-slim "$0" | docker -H "$1" load`, image, e.host()).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return e
}

func (e *ownEngine) host() string { return "unix://" + e.dir + "/docker.sock" }

func (e *ownEngine) user(t *testing.T) *harness.Project {
	return harness.New(t).WithEnv("DOCKER_HOST=" + e.host())
}

// start also follows a kill.
func (e *ownEngine) start() {
	if e.daemon != nil {
		_ = e.daemon.Wait()
		for _, name := range []string{"pid", "exec/containerd/containerd.pid"} {
			_ = os.Remove(filepath.Join(e.dir, name))
		}
	}
	log, err := os.Create(filepath.Join(e.dir, "log"))
	require.NoError(e.t, err)
	defer log.Close()
	// With a network of its own, it reaches nothing and leaves the everyday engine's bridge alone.
	e.daemon = exec.Command("unshare", "--net", "dockerd", "-H", e.host(), "--data-root", e.dir+"/data", "--exec-root", e.dir+"/exec", "--pidfile", e.dir+"/pid",
		"--containerd-namespace", filepath.Base(e.dir), "--bridge=none", "--iptables=false", "--ip-masq=false", "--ip-forward=false")
	e.daemon.Stdout, e.daemon.Stderr = log, log
	require.NoError(e.t, e.daemon.Start())
	harness.Eventually(e.t, "the engine answers", func() bool {
		time.Sleep(100 * time.Millisecond)
		return exec.Command("docker", "-H", e.host(), "version").Run() == nil
	})
}

func (e *ownEngine) stop() {
	if exec.Command("docker", "-H", e.host(), "version").Run() != nil {
		_ = e.daemon.Process.Kill()
		e.start() // which ends the containers that a killed one left
	}
	_ = e.daemon.Process.Signal(syscall.SIGTERM)
	_ = e.daemon.Wait()
	harness.Eventually(e.t, "the shims that the killed daemons left have ended", func() bool {
		shim := processWith(e.t, "-namespace", filepath.Base(e.dir))
		if shim != nil {
			_ = shim.Kill()
		}
		return shim == nil
	})
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if target := strings.Fields(line)[1]; strings.HasPrefix(target, e.dir+"/exec/") {
			_ = exec.Command("umount", "--lazy", target).Run()
		}
	}
}

func TestFaultOfTheEngine(t *testing.T) {
	t.Parallel()
	e := startOwnEngine(t)

	t.Run("killed during run", func(t *testing.T) {
		newWorkday(t, e.user(t)).withKills(victim{
			find: func(*workday, *harness.Terminal) *os.Process { return e.daemon.Process }, cause: "Docker engine", revive: e.start,
		})
	})

	t.Run("killed during upgrade", func(t *testing.T) {
		dice, p := diceOf(t), e.user(t)
		c := upgradeChore(t, p)
		span := timeOf(func() { p.Agentbox(c.args...).OK() })
		for range *faultRounds {
			c.reset()
			upgrade := p.Start(c.args...)
			time.Sleep(dice.partOf(span))
			require.NoError(t, e.daemon.Process.Kill())
			if result := upgrade.Wait(); result.Status != 0 {
				result.Fails("files are upgraded", "Docker")
			}
			e.start()
			c.resume(p)
		}
	})

	t.Run("full disk during run", func(t *testing.T) { newWorkday(t, e.user(t)).onAFullDisk(e.disk) })

	t.Run("full disk during upgrade", func(t *testing.T) {
		p := e.user(t)
		c := upgradeChore(t, p)
		c.reset()
		free := e.disk.fill(t, 0)
		assertWorkedOrNamedTheDisk(t, p.Agentbox(c.args...))
		free()
		c.resume(p)
	})
}
