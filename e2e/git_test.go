package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// gitQuietly runs a script in the sandbox, and requires that neither it nor agentbox has anything to say on stderr.
func gitQuietly(t *testing.T, p *harness.Project, script string) string {
	t.Helper()
	result := p.Sh(script)
	assert.Empty(t, result.Stderr)
	return result.OK()
}

// Case 12.
func TestGitConfigInsideLastsAndLeavesTheHostsAlone(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write("note.txt", "new")
	global, local := p.Read("~/.gitconfig"), p.Read(".git/config")

	gitQuietly(t, p, "git config --global x.y z; git config a.b c")
	assert.Equal(t, "z\nc", gitQuietly(t, p, "git config x.y; git config a.b; git add -A; git commit -qm Note"))
	assert.Equal(t, "Test User: Note", p.Git("log", "-1", "--format=%an: %s"))
	assert.Equal(t, global, p.Read("~/.gitconfig"))
	assert.Equal(t, local, p.Read(".git/config"))
}

// Case 13.
func TestGitCommitsWithTheHostsIdentityButNotItsCredentials(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write("~/.gitconfig", "[includeIf \"gitdir:~/project/\"]\npath = work\n[alias]\nlast = log -1 --format=%ae\n"+
		"[credential]\nhelper = /host/only/SECRET\n[core]\nexcludesFile = ~/ignore\n[tag]\ngpgSign = true\n")
	p.Write("~/work", "[user]\nname = At Work\nemail = work@example.com\n")
	p.Write("~/ignore", "*.scratch\n")
	p.Git("config", "commit.gpgsign", "true")
	p.Git("remote", "add", "origin", "https://me:SECRET@example.com/app.git")

	first := p.Sh(`git lfs track '*.bin' >/dev/null; echo data > a.bin; touch a.scratch; git add -A; git commit -qm Data; git last`)
	assert.Equal(t, "work@example.com", first.OK())
	assert.Equal(t, 1, strings.Count(first.Stderr, "\n"), first.Stderr)
	assert.Contains(t, first.Stderr, "not signed")

	assert.Equal(t, "data", gitQuietly(t, p, "rm a.bin; git checkout -q a.bin; cat a.bin"))
	assert.Contains(t, p.Git("cat-file", "blob", "HEAD:a.bin"), "oid sha256:")
	assert.NotContains(t, p.Git("ls-files"), "a.scratch")
	assert.NotContains(t, gitQuietly(t, p, "git config --list; cat .git/config"), "SECRET")
}

func TestGitWorksInsideWithoutNoise(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".gitignore", "origin.git\n")
	p.Write(".envrc", "one\n")
	p.Write(".claude/settings.json", "{}\n")
	p.GitInit().HostSh(`git checkout -qb other; echo two > .envrc; mkdir .vscode; echo '{}' > .vscode/tasks.json; git add -A; git commit -qm Other
		git checkout -q main; git init -q --bare origin.git; git remote add origin ./origin.git; git push -qu origin main; git push -q origin other:shared`).OK()

	gitQuietly(t, p, `
		git checkout -qb draft; echo a > a; git add a; git commit -qm A; git branch -m topic
		echo b > a; git stash -q; git rebase -q --exec true other topic >/dev/null 2>&1; git stash pop -q; git commit -qam B
		git push -qu origin topic; git fetch -q; git checkout -q shared; git checkout -q main; git branch -qD shared; git checkout -q topic
		git remote add mine https://example.com/mine.git; git config branch.other.remote mine; git config branch.other.merge refs/heads/x
		git worktree add -q --detach .claude/worktrees/w other; git gc -q`)

	assert.Equal(t, "two\n", p.Read(".envrc"))
	assert.Equal(t, "two\n", p.Read(".claude/worktrees/w/.envrc"))
	assert.Empty(t, p.Git("status", "--porcelain", "--untracked-files=no"))
	assert.Equal(t, "origin/topic", p.Git("rev-parse", "--abbrev-ref", "topic@{upstream}"))
	assert.NotContains(t, p.Read(".git/config"), "mine", "a sandbox does not choose where the host connects to")
	p.Git("fsck", "--strict")

	p.Git("remote", "add", "theirs", "https://example.com/theirs.git")
	assert.Equal(t, "mine\norigin\ntheirs", gitQuietly(t, p, "git remote"))
}

func TestGitHooksThatHuskySetsUpInsideRunOnlyInside(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("package.json", `{"scripts": {"prepare": "husky"}, "devDependencies": {"husky": "9.1.7"}}`)
	p.Write(".gitignore", "node_modules\n")
	p.Write(".husky/pre-commit", "echo husky > ran\n")
	p.Init(harness.AllPresets).GitInit()
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\necho host > ran\n")

	installed := gitQuietly(t, p, `git commit -q --allow-empty -m One; cat ran
		npm install --silent --no-audit; git commit -q --allow-empty -m Two; cat ran`)
	assert.Equal(t, "host\nhusky", installed)
	p.Git("commit", "--allow-empty", "-m", "Three")
	assert.Equal(t, "host\n", p.Read("ran"))

	// Now the host uses husky's folder too, and installing again changes nothing in it.
	p.Git("config", "core.hooksPath", ".husky/_")
	gitQuietly(t, p, "npm install --silent --no-audit")
}

// Case 14.
func TestGitWorksInALinkedWorktree(t *testing.T) {
	t.Parallel()
	main := harness.New(t).GitInit()
	main.Write("private.txt", "main's own")
	p := main.Another("linked")
	main.Git("worktree", "add", "-q", "-b", "topic", p.Dir)
	main.Git("worktree", "add", "-q", "-b", "third", main.Path("~/third"))
	config := main.Read(".git/config")

	gitQuietly(t, p.Init(), `
		test ! -e ../project/private.txt; test ! -e ../third
		git add -A; git commit -qm Linked; git gc -q; git worktree prune 2>/dev/null || true
		git config core.fsmonitor 'touch ~/marker'; echo 'exit 1' > ../project/.git/hooks/pre-commit
		for file in "$(git rev-parse --git-dir)/commondir" ../project/.git/HEAD ../project/.git/index; do
			! echo /tmp 2>/dev/null > "$file" || exit 1; ! rm -f "$file" 2>/dev/null || exit 1
		done`)
	assert.Equal(t, "Linked", main.Git("log", "-1", "--format=%s", "topic"))
	assert.Equal(t, "third", main.In("~/third").Git("branch", "--show-current"))
	assert.Equal(t, config, main.Read(".git/config"))
	assert.False(t, main.Exists(".git/hooks/pre-commit"))

	assert.Contains(t, p.Sh("echo /tmp > ../project/.git/commondir").Stderr, "set aside")
	assert.False(t, main.Exists(".git/commondir"))
}

// Case 14.
func TestGitWorksInASubmoduleAndAroundOne(t *testing.T) {
	t.Parallel()
	outer := harness.New(t).Init().GitInit()
	library := outer.Another("library").GitInit()
	outer.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "lib")
	config := outer.Read(".git/modules/lib/config")

	gitQuietly(t, outer, `git -C lib commit -q --allow-empty -m Around; git -C lib config core.fsmonitor 'touch ~/marker'
		echo 'exit 1' > .git/modules/lib/hooks/pre-commit; ! mv .git/modules .git/moved 2>/dev/null || exit 1`)
	outer.Mkdir("source")
	outer.Git("clone", "-q", "--bare", library.Dir, "source")
	// The watcher sees each of these halfway done.
	gitQuietly(t, outer, `for i in "" 2 3; do
		git -c protocol.file.allow=always submodule add -q "$PWD/source" added$i; git clone -q source cloned$i; git worktree add -q --detach tree$i
	done`)
	assert.Equal(t, "Start", outer.In("added").Git("log", "--format=%s"))
	gitQuietly(t, outer.Another("project/lib").Init(), `test ! -e ../.gitmodules; test ! -e ../.git/HEAD; git add -A; git commit -qm Within`)

	assert.Equal(t, "Within\nAround\nStart", outer.In("lib").Git("log", "--format=%s"))
	assert.Equal(t, config, outer.Read(".git/modules/lib/config"))
	assert.False(t, outer.Exists(".git/modules/lib/hooks/pre-commit"))
}

// Case 14.
func TestBranchesOfOtherCheckoutsStayWhereTheyPutThem(t *testing.T) {
	t.Parallel()
	main := harness.New(t).Init().GitInit()
	held, linked := main.Hold(), main.Another("linked")
	main.Git("worktree", "add", "-q", "-b", "topic/a", linked.Dir)
	start := main.Git("rev-parse", "main")
	const stray = `$(git commit-tree -m Stray 'HEAD^{tree}')`

	// The worktree is younger than this sandbox.
	moved := main.Sh("! touch .git/worktrees/linked/logs/HEAD 2>/dev/null || exit 1; git update-ref refs/heads/topic/a " + stray)
	moved.OK()
	assert.Contains(t, moved.Stderr, "branch topic/a, which "+linked.Dir+" has checked out, was moved")
	assert.Equal(t, start, linked.Git("rev-parse", "HEAD"))

	defer linked.Hold().End()
	main.HostSh("git commit -q --allow-empty -m One; git commit -q --amend --allow-empty -m Mine").OK()
	gitQuietly(t, linked, `git commit -q --allow-empty -m Theirs; git branch spare; git fetch -q . +main:spare; git gc -q; git branch -qD spare
		! touch ../project/.git/logs/HEAD 2>/dev/null || exit 1`)
	assert.Contains(t, linked.Sh("git update-ref -d refs/heads/main").Stderr, "was deleted")
	assert.Equal(t, "Mine\nStart", main.Git("log", "--format=%s"))
	assert.Equal(t, "Theirs\nStart", linked.Git("log", "--format=%s"))
	assert.Empty(t, held.End().Stderr)
}

func TestCredentialsInOtherRepositoriesConfigsAreHidden(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.HostSh(`git init -q vendor/a; git -C vendor/a remote add origin https://me:SECRET@example.com/a.git
		git init -q --bare vendor/a/.git/modules/b; git -C vendor/a/.git/modules/b config http.extraheader 'Authorization: SECRET'
		git init -q --bare mirror.git; git -C mirror.git config github.token SECRET; git init -q plain`).OK()
	config := p.Read("vendor/a/.git/config")
	session := p.Hold()

	assert.Equal(t, "https://example.com/a.git", gitQuietly(t, p, "git -C vendor/a config a.b c; git -C vendor/a remote get-url origin"))
	p.Git("-C", "plain", "remote", "add", "origin", "https://SECRET@example.com/plain.git")
	assert.Empty(t, gitQuietly(t, p, "! mv vendor/a/.git vendor/a/open 2>/dev/null || exit 1; grep -rl SECRET . || true"))
	assert.Equal(t, config, p.Read("vendor/a/.git/config"))

	p.Sh("rm mirror.git/HEAD vendor/a/.git/modules/b/HEAD").OK()
	session.End()
	assert.Empty(t, gitQuietly(t, p, "grep -rl SECRET . || true"), "in the next sandbox, where they look like repositories no more")
}
