package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// Field case 24. It never combines --all with --yes, which would reach beyond this test's own state.
func TestPruneRemovesOnlyWhatIsOursAndGone(t *testing.T) {
	t.Parallel()
	// use gives a project a volume and an image of its own, and returns the image's id.
	use := func(p *harness.Project, version string) string {
		p.Write(".agentbox/masked-dirs", "deps\n")
		return useOwnImage(t, p, version, "mkdir ~/frozen-"+version+"; chmod 500 ~/frozen-"+version+"; ln -sfn ~/project ~/link")
	}
	hasImage := func(id string) bool { return exec.Command("docker", "image", "inspect", id).Run() == nil }
	stateOf := func(p *harness.Project) string { return "~/.agentbox/projects/" + p.ID() }
	labelled := func(kind string, labels ...string) string {
		args := []string{"create", "--network", "none"}
		for _, label := range labels {
			args = append(args, "--label", label)
		}
		id := harness.Docker(t, append(args, "--label", "agentbox.role="+kind, "debian:13-slim", "true")...)
		t.Cleanup(func() { _ = exec.Command("docker", "rm", id).Run() })
		return id
	}
	hasContainer := func(id string) bool { return exec.Command("docker", "container", "inspect", id).Run() == nil }

	live := harness.New(t).Init()
	gone, away, stranger := live.Another("gone").Init(), live.Another("disk/away").Init(), harness.New(t).Init()
	oldImage, liveImage, goneImage, awayImage, strangersImage := use(live, "1"), use(live, "2"), use(gone, "1"), use(away, "1"), use(stranger, "1")
	service := labelled("service", "agentbox.project="+gone.ID(), "agentbox.path="+gone.Dir)
	harness.Docker(t, "network", "create", "--internal", "--label", "agentbox.project="+gone.ID(), "agentbox-"+gone.ID())
	owner := fmt.Sprintf("agentbox.owner=%d:%s", live.User.UID, live.Path("~/.agentbox"))
	const noProcess = "agentbox.pid=2147483647"
	leftover, inUse, strangers := labelled("throwaway", owner, noProcess), labelled("throwaway", owner, "agentbox.pid=1"), labelled("throwaway", owner+"-2", noProcess)
	live.Write("~/.agentbox/cache/guest/0000000000000000-amd64", "old")
	guestVolume := func(suffix string) string {
		name := harness.Docker(t, "volume", "create", "--label", "agentbox.role=guest", "--label", owner+suffix, "agentbox-guest-"+live.ID()+suffix)
		t.Cleanup(func() { _ = exec.Command("docker", "volume", "rm", name).Run() })
		return name
	}
	oldGuest, strangersGuest := guestVolume(""), guestVolume("-2")
	// As if the project had been on a disk mounted at ~/disk.
	live.Write(stateOf(away)+"/whereabouts", away.Dir+"\x00"+live.Path("~/disk"))
	live.Host("rm", "-r", gone.Dir, away.Dir).OK()
	stranger.In(stranger.Home).Host("rm", "-r", stranger.Dir).OK()

	preview := live.Agentbox("prune")
	preview.Fails("agentbox prune --yes")
	assert.Contains(t, preview.Stdout, "remove  volume "+gone.Volumes()[0])
	assert.Contains(t, preview.Stdout, away.Dir+", which is missing: its disk, "+live.Path("~/disk")+", is not mounted")
	assert.Contains(t, live.Agentbox("prune", "--all", "--json").OK(), away.Volumes()[0])
	require.True(t, live.Exists(stateOf(gone)))

	var result struct {
		Remove []struct {
			Kind    string
			Removed bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(live.Agentbox("prune", "--yes", "--json").OK()), &result))
	var kinds []string
	for _, item := range result.Remove {
		assert.True(t, item.Removed)
		kinds = append(kinds, item.Kind)
	}
	assert.Equal(t, "container network volume state container image image guest volume", strings.Join(kinds, " "))

	assert.Equal(t, strangersGuest, harness.Docker(t, "volume", "ls", "--quiet", "--filter", "name="+oldGuest))
	assert.Empty(t, gone.Volumes())
	assert.Empty(t, gone.Networks())
	assert.False(t, live.Exists(stateOf(gone)))
	assert.Equal(t, []bool{false, false, true, true}, []bool{hasContainer(service), hasContainer(leftover), hasContainer(inUse), hasContainer(strangers)})
	assert.Equal(t, []bool{false, false, true, true, true}, []bool{hasImage(oldImage), hasImage(goneImage), hasImage(liveImage), hasImage(awayImage), hasImage(strangersImage)})
	for _, kept := range []*harness.Project{live, away, stranger} {
		assert.Len(t, kept.Volumes(), 1)
		assert.True(t, kept.Exists(stateOf(kept)+"/home"))
	}
	assert.Contains(t, live.Agentbox("prune").OK(), "There is nothing to remove.")
	assert.Empty(t, live.Run("true").Stderr)
}

// Field case 24 is about 35 projects, more than Docker's default pools have networks for. AGENTBOX_TEST_PROJECTS=35 runs that many.
func TestManyDeletedProjectsLeaveNoNetworksAndPruneFindsTheRest(t *testing.T) {
	t.Parallel()
	count, err := strconv.Atoi(cmp.Or(os.Getenv("AGENTBOX_TEST_PROJECTS"), "3"))
	require.NoError(t, err)
	user := harness.New(t).Init()
	var leftovers []string
	for i := range count {
		p := user.Another(fmt.Sprint("used-", i))
		user.Host("cp", "-r", ".agentbox", p.Dir).OK()
		p.Write(".agentbox/masked-dirs", "deps\n")
		image := useOwnImage(t, p, "1", "true")
		require.Len(t, p.Volumes(), 1)
		leftovers = append(leftovers, "volume "+p.Volumes()[0], "image "+image)
		user.Host("rm", "-r", p.Dir).OK()
		assert.Empty(t, p.Networks())
	}

	user.Agentbox("prune", "--yes").OK()
	for _, leftover := range leftovers {
		kind, name, _ := strings.Cut(leftover, " ")
		assert.Error(t, exec.Command("docker", kind, "inspect", name).Run(), leftover)
	}
	assert.Contains(t, user.Agentbox("prune").OK(), "There is nothing to remove.")
}

// useOwnImage runs a script in an image that only this project has, and returns the image's id.
func useOwnImage(t *testing.T, p *harness.Project, version, script string) string {
	p.Write(".agentbox/Dockerfile", fmt.Sprintf("FROM debian:13-slim\nLABEL test=%s-%s\n", p.ID(), version))
	session := p.Configure("services: {agentbox: {build: {dockerfile: Dockerfile}}}\n").Hold()
	image := p.Inspect("{{.Image}}")
	t.Cleanup(func() { _ = exec.Command("docker", "image", "rm", "--force", image).Run() })
	p.Sh(script).OK()
	session.End().OK()
	p.WaitGone()
	return image
}
