package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// undoState lists every file outside .git with its mode and content, and what git makes of them.
func undoState(p *harness.Project) string {
	return p.HostSh(`find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
		find . -name .git -prune -o -type f -exec sha256sum {} + | sort
		if [ -e .git ]; then git fsck --no-dangling; git status --porcelain --branch; git for-each-ref; git stash list; git log --all --format=%H; fi`).OK()
}

// undoYes runs an undo, and returns the id that reverses it.
func undoYes(t *testing.T, p *harness.Project, args ...string) string {
	t.Helper()
	result := p.Agentbox(append([]string{"undo", "--yes"}, args...)...)
	result.OK()
	match := regexp.MustCompile("undo --to ([0-9]+)` reverses").FindStringSubmatch(result.Stderr)
	require.NotNil(t, match, "%s", result)
	return match[1]
}

func TestUndoAfterTheSandboxEmptiedTheProjectAndGit(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("src/main.c", "int main;\r\n")
	p.Write("tool.sh", "#!/bin/sh\n")
	p.Symlink("src/main.c", "link")
	p.GitInit()
	p.HostSh(`git switch -qc side; echo side >side.txt; git add .; git commit -qm Side; git switch -q main; git gc -q
		echo stashed >>tool.sh; git stash -q; echo staged >staged.txt; git add staged.txt; echo untracked >notes.txt; mkdir empty`)
	before := undoState(p)

	p.Sh(`find . -mindepth 1 -delete 2>/dev/null || true`).OK()
	require.False(t, p.Exists(".git/HEAD"))
	require.False(t, p.Exists("notes.txt"))
	p.Agentbox("undo").Fails("restore  notes.txt", "restore  branch side", "--yes")
	require.False(t, p.Exists("notes.txt"), "a preview changes nothing")

	undoYes(t, p)
	assert.Equal(t, before, undoState(p))
	assert.Equal(t, "side", p.Sh("git show side:side.txt").OK())
}

func TestUndoSkipsIdleSandboxesAndCanBeUndone(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("kept.txt", "one\n")
	p.Write("gone.txt", "gone\n")
	p.GitInit()
	before, gitFiles := undoState(p), `cd .git; sha256sum index HEAD; find objects refs -type f | sort`
	untouched := p.HostSh(gitFiles).OK()
	p.Run("true").OK()
	assert.Equal(t, untouched, p.HostSh(gitFiles).OK(), "a checkpoint writes nothing to the repository")

	result := p.Sh(`echo two >>kept.txt; rm gone.txt; printf 'new\033[2J\n' >new.txt; git add -A; git commit -qm Work`)
	assert.NotContains(t, result.Stderr, "agentbox diff", "the summary is for terminals")
	p.Write("mine.txt", "written after the sandbox\n")
	patch := p.Agentbox("diff").OK()
	assert.Contains(t, patch, "--- a/kept.txt\n+++ b/kept.txt\n@@ -1 +1,2 @@\n one\n+two")
	assert.NotContains(t, patch, "mine.txt")
	assert.NotContains(t, patch, "\x1b")
	assert.Regexp(t, `(?s)deleted +\+0 -1 +gone.txt.*3 files changed \(1 added, 1 modified, 1 deleted\), branch main moved`, p.Agentbox("diff", "--stat").OK())

	p.Run("true").OK()
	assert.Empty(t, p.Agentbox("diff").OK())
	after := undoState(p)
	undoYes(t, p, "gone.txt")
	assert.Equal(t, "?? gone.txt\n?? mine.txt", p.Git("status", "--porcelain"))
	p.HostSh("rm gone.txt").OK()

	reverse := undoYes(t, p)
	assert.Equal(t, before, undoState(p))
	assert.Contains(t, p.Agentbox("undo", "--yes").Stderr, "nothing to undo")
	undoYes(t, p, "--to", reverse)
	assert.Equal(t, after, undoState(p))
}

func TestUndoOnATerminalAfterTheSummary(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init() // with no git
	p.Write("web/package-lock.json", "{}\n")
	run := p.Terminal("run", "--", "sh", "-c", "echo 1 >web/package-lock.json; echo >new.txt")
	run.Expect("2 files changed (1 added, 1 modified); see `agentbox diff`")
	run.Expect("web/package-lock.json changed; install on the host")
	run.Wait().OK()

	interrupted := p.Terminal("undo")
	interrupted.Expect("[y/N]")
	interrupted.Send("\x03")
	assert.Equal(t, 130, interrupted.Wait().Status)

	for _, answer := range []string{"n", "y"} {
		require.True(t, p.Exists("new.txt"))
		undo := p.Terminal("undo")
		undo.Expect("remove   new.txt")
		undo.Expect("Undo 2 changes? [y/N]")
		undo.Send(answer + "\r")
		assert.Equal(t, answer == "y", undo.Wait().Status == 0)
	}
	assert.False(t, p.Exists("new.txt"))
	assert.Equal(t, "{}\n", p.Read("web/package-lock.json"))
}

func TestUndoLeavesWhatNoCheckpointHolds(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".gitignore", "build/\n")
	p.Write("grows.txt", "small\n")
	p.Write("locked/file.txt", "inside\n")
	p.Write("shut/file.txt", "inside\n")
	p.GitInit()
	p.Write("build/old.o", "built\n")
	p.Write(".env", "TOKEN=marker-secret\n")
	p.HostSh("truncate -s 101M video.bin").OK()

	result := p.Sh(`: >.gitignore; truncate -s 200M grows.txt new.bin; echo changed >locked/file.txt; chmod 0 locked/file.txt locked
		rm shut/file.txt; echo >shut/new.txt; chmod 555 shut`)
	assert.Contains(t, result.Stderr, "video.bin (101 MiB)")
	assert.Contains(t, result.Stderr, "new.bin (200 MiB)")
	undoYes(t, p)
	assert.Equal(t, "small\n", p.Read("grows.txt"))
	assert.Equal(t, "inside\n", p.Read("locked/file.txt"))
	assert.Equal(t, "755\nfile.txt", p.HostSh("stat -c %a shut; ls shut").OK())
	assert.Equal(t, "built\n", p.Read("build/old.o"))
	assert.Equal(t, "3", p.HostSh("ls video.bin new.bin grows.txt.before-undo-* | wc -l").OK())
	assert.Equal(t, "TOKEN=marker-secret\n", p.Read(".env"))
	assert.Empty(t, p.HostSh("grep -rl marker-secret ~/.agentbox/projects/*/checkpoints || true").OK())

	p.Agentbox("clean", "--yes").OK()
	assert.Contains(t, p.Agentbox("checkpoint", "list").OK(), "before undo", "it needs no .agentbox folder")
	p.Agentbox("clean", "--yes", "--volumes").OK()
	p.Agentbox("checkpoint", "list").Fails("agentbox init")
}

func TestUndoWhileTheSandboxRunsBringsBackNothingThatTheHostRuns(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("file.txt", "start\n")
	p.GitInit()
	session := p.Hold()
	p.Sh("echo inside >file.txt").OK()
	assert.Contains(t, p.Agentbox("diff").OK(), "+inside")
	undoYes(t, p)
	assert.Equal(t, "start", p.Sh("cat file.txt").OK())

	planter := p.Start("run", "--", "sh", "-c", "echo work >file.txt; echo 'touch marker' >.envrc; echo planted; cat")
	planter.Expect("planted")
	id := p.Agentbox("checkpoint", "create", "-m", "halfway").OK()
	planter.End()
	session.End()
	assert.Regexp(t, `(?m)^`+id+` .* manual +halfway`, p.Agentbox("checkpoint", "list").OK())
	p.Write("file.txt", "later\n")
	undoYes(t, p, "--to", id)
	assert.Equal(t, "work\n", p.Read("file.txt"))
	assert.False(t, p.Exists(".envrc"))
	p.Agentbox("undo", "--to", "999").Fails("no checkpoint 999", "checkpoint list")
	p.Agentbox("undo", "--yes", "../elsewhere").Fails("not in the project")
	p.Agentbox("undo", "--yes", "typo.txt").Fails("typo.txt is neither")
}

func TestUndoInALinkedWorktreeLeavesOtherCheckoutsAlone(t *testing.T) {
	t.Parallel()
	main := harness.New(t)
	main.Write("file.txt", "start\n")
	main.GitInit()
	p := main.Another("linked")
	main.Git("worktree", "add", "-q", "-b", "task", p.Dir)
	main.Git("branch", "spare")
	p.Init()
	start := p.Git("rev-parse", "HEAD")

	p.Sh("echo work >file.txt; git commit -qam Work; git branch -qD spare").OK()
	main.Git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
	moved := main.Git("rev-parse", "main")
	result := p.Agentbox("undo", "--yes")
	result.OK()
	assert.Contains(t, result.Stderr, "branch main stays, since "+main.Dir+" has it checked out")
	assert.Equal(t, []string{start, start, moved}, strings.Fields(p.Git("rev-parse", "task", "spare", "main")))
	assert.Equal(t, "?? .agentbox/", p.Git("status", "--porcelain"))
	assert.Empty(t, main.Git("status", "--porcelain"))
}

func TestUndoAfterKillsOfTheSupervisorAndOfUndo(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.HostSh(`mkdir many; for i in $(seq 1000 2500); do echo $i >many/$i; done`).OK()
	before := undoState(p)
	session := p.Start("run", "--", "sh", "-c", `for f in many/*; do echo changed >>$f; done; echo written; cat`)
	session.Expect("written")
	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))
	session.Wait()
	p.WaitGone()
	after := undoState(p)

	p.HostSh(`agentbox undo --yes 2>/dev/null &
		while kill -0 $! 2>/dev/null && { ! read -rd '' text <many/1100; } 2>/dev/null && [[ $text == *changed* ]]; do :; done
		kill -9 $! 2>/dev/null || true; wait`).OK()
	p.Agentbox("undo", "--yes").OK()
	assert.Equal(t, before, undoState(p))

	var log []struct {
		ID     json.Number
		Reason string
	}
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("checkpoint", "list", "--json").OK()), &log))
	for _, c := range log {
		if c.Reason == "undo" {
			undoYes(t, p, "--to", c.ID.String())
			break
		}
	}
	assert.Equal(t, after, undoState(p))
}
