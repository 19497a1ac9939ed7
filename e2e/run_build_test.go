package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// useTinyImage gives the project an image of its own that builds in a moment, and removes it afterwards.
func useTinyImage(t *testing.T, p *harness.Project, steps string) {
	t.Helper()
	label := "agentbox.test=" + p.ID()
	p.Write(".agentbox/Dockerfile.tiny", "FROM debian:13-slim\nLABEL "+label+"\n"+steps+"\n")
	p.Configure("services:\n  agentbox:\n    build:\n      dockerfile: Dockerfile.tiny\n")
	t.Cleanup(func() {
		p.Agentbox("stop")
		for image := range strings.FieldsSeq(harness.Docker(t, "images", "--quiet", "--filter", "label="+label)) {
			_ = exec.Command("docker", "rmi", "--force", image).Run()
		}
	})
}

const stampStep = "RUN cat /proc/sys/kernel/random/uuid >/stamp"

func TestImageIsBuiltWhenItsInputsChangeAndOnlyThen(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".agentbox/greeting", "hello")
	useTinyImage(t, p, "COPY greeting /greeting")

	first := p.Run("cat", "/greeting")
	first.OK()
	assert.Equal(t, "hello", first.Stdout, "the build's progress is not the command's output")
	assert.NotEmpty(t, first.Stderr)

	p.Write("source.txt", "not an input")
	assert.Empty(t, p.Run("true").Stderr)

	p.Write(".agentbox/greeting", "changed")
	assert.Equal(t, "changed", p.Trust().Run("cat", "/greeting").OK())
}

func TestBuildFlagsStartAnotherSandboxAndLeaveRunningOnesAlone(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	useTinyImage(t, p, stampStep)
	running := p.Hold()
	stamp := p.Sh("touch /tmp/first; cat /stamp").OK()
	stampOfAnother := func(flag string) string {
		return p.Agentbox("run", flag, "--", "sh", "-c", "test ! -e /tmp/first && cat /stamp").OK()
	}

	assert.Equal(t, stamp, stampOfAnother("--build"), "--build uses the layer cache")
	rebuilt := stampOfAnother("--build-no-cache")
	assert.NotEqual(t, stamp, rebuilt)
	assert.Equal(t, rebuilt, stampOfAnother("--new"))

	assert.Equal(t, stamp, p.Sh("test -e /tmp/first; cat /stamp").OK())
	running.End().OK()
}

func TestFailedBuildShowsItsOutputAndLeavesNoContainer(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	useTinyImage(t, p, "RUN echo the-cause-$((6 * 7)) >&2; exit 3")

	requireRefusal(t, p, "the-cause-42", "build")

	assert.Empty(t, harness.Docker(t, "ps", "--all", "--quiet", "--filter", "label=agentbox.test="+p.ID()), "a step's container is left")
}

func TestCtrlCDuringABuildEndsItAndTheNextRunWorks(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	useTinyImage(t, p, "RUN sleep 600")
	screen := p.Terminal("run", "--", "true")
	screen.Expect("mage")

	screen.Send("\x03")

	assert.Equal(t, 130, screen.Wait().Status)
	harness.Eventually(t, "the build has ended", func() bool {
		return len(p.Sandboxes()) == 0 && harness.Docker(t, "ps", "--all", "--quiet", "--filter", "label=agentbox.test="+p.ID()) == ""
	})
	p.Configure("").Run("true").OK()
}
