package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestProcessesAndMemoryAreLimitedByDefault(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	memory, err := strconv.ParseInt(harness.Docker(t, "info", "--format", "{{.MemTotal}}"), 10, 64)
	require.NoError(t, err)

	assert.Equal(t, "4096", p.Inspect("{{.HostConfig.PidsLimit}}"))
	assert.Equal(t, strconv.FormatInt(memory/4*3, 10), p.Inspect("{{.HostConfig.Memory}}"))
}

func TestProcessLimitCanBeSetUnderDeploy(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().Configure("services: {agentbox: {deploy: {resources: {limits: {pids: 200}}}}}")
	p.Hold()

	assert.Equal(t, "200", p.Inspect("{{.HostConfig.PidsLimit}}"))
}

func TestRunawaysStopAtTheLimitsAndOtherSessionsSurvive(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().Configure("services: {agentbox: {pids_limit: 100, mem_limit: 128m, memswap_limit: 128m}}\n")
	bystander := p.Start("run", "--", "cat")
	answers := func(word string) {
		bystander.Send(word + "\n")
		bystander.Expect(word)
	}
	answers("before")

	// Perl, unlike a shell, neither retries nor gives up when a fork fails. The children last until it has read a line.
	forker := p.Start("run", "--", "perl", "-e", `$| = 1; pipe(my $wait, my $done); my $made = 0;
		for (1..300) { my $pid = fork // last; if (!$pid) { close $done; <$wait>; exit } $made++ }
		print "$made made\n"; <STDIN>; close $done; 1 while wait > 0`)
	made, err := strconv.Atoi(forker.Expect(" made"))
	require.NoError(t, err)
	assert.Less(t, made, 100)
	answers("at the process limit")
	p.Run("true").Fails("process limit", "pids_limit")
	forked := forker.End()
	forked.OK()
	assert.Contains(t, forked.Stderr, "hit its process limit")
	assert.NotContains(t, forked.Stderr, "memory limit")

	hog := p.Run("perl", "-e", `my @kept; push @kept, "x" x 2**20 for 1..512`)
	assert.Equal(t, 137, hog.Status)
	assert.NotContains(t, hog.Fails("hit its memory limit", "mem_limit"), "process limit")

	answers("after")
	later := p.Run("echo", "alive")
	assert.Equal(t, "alive", later.OK())
	assert.Empty(t, later.Stderr)
	bystander.End().OK()
}
