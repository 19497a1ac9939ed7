package gitconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestGitReadsBackWhatRenderWrote(t *testing.T) {
	gittest.Home(t)
	entry := rapid.Custom(func(t *rapid.T) gitconfig.Entry {
		return gitconfig.Entry{
			Key:   rapid.StringMatching(`[a-c]\.([a-cA-C "\\\].é]{0,4}\.)?[a-c]`).Draw(t, "key"),
			Value: rapid.StringMatching(`[a "\\;#=\[\n\r\té]{0,8}`).Draw(t, "value"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(entry, 1, 8).Draw(t, "entries")
		parsed, err := gitconfig.Parse(t.Context(), gitconfig.Render(entries))
		require.NoError(t, err)
		assert.Equal(t, entries, parsed)
	})
}

func TestRunsProgram(t *testing.T) {
	for _, key := range []string{
		"core.fsmonitor", "core.hookspath", "core.sshcommand", "core.gitproxy", "core.worktree", "core.futurekey", "pager.log", "alias.st",
		"include.path", "includeif.gitdir:/.path", "filter.x.clean", "diff.external", "diff.x.textconv", "diff.x.command", "merge.x.driver",
		"credential.helper", "gpg.ssh.program", "sequence.editor", "remote.origin.uploadpack", "remote.origin.vcs", "protocol.ext.allow",
		"interactive.difffilter", "hook.x.command", "lfs.customtransfer.x.path", "lfs.extension.x.clean", "trailer.x.cmd", "pull.twohead",
		"gc.recentobjectshook", "init.templatedir", "delta.pager",
	} {
		assert.True(t, gitconfig.Entry{Key: key, Value: "./x"}.RunsProgram(), key)
	}
	for entry, want := range map[gitconfig.Entry]bool{
		{Key: "submodule.a.update", Value: "!x"}:                    true,
		{Key: "remote.a.url", Value: "ext::sh -c x"}:                true,
		{Key: "remote.a.url", Value: "ext::sh -c [x"}:               true,
		{Key: "diff.x.textconv", Value: "true"}:                     false,
		{Key: "core.fsmonitor", Value: "true"}:                      false,
		{Key: "core.bare", Value: "false"}:                          false,
		{Key: "user.name", Value: "A"}:                              false,
		{Key: "remote.a.url", Value: "git@example.com:a/b"}:         false,
		{Key: "remote.a.url", Value: "https://[2001:db8::1]/a.git"}: false,
		{Key: "branch.hooks.merge", Value: "refs/heads/hooks"}:      false,
	} {
		assert.Equal(t, want, entry.RunsProgram(), entry)
	}
}

func content(user gitconfig.User) (all string) {
	for _, file := range user.Files {
		all += string(file.Data)
	}
	return all
}

func TestTheSandboxGetsEffectiveValuesWithoutCredentials(t *testing.T) {
	home := gittest.Home(t)
	repo := gittest.Repo(t)
	home.Write(".gitconfig", `[includeIf "gitdir:`+repo.Dir+`/"]
	path = work
[includeIf "gitdir:/elsewhere/"]
	path = other
[alias]
	st = status --short
[commit]
	gpgSign = true
[core]
	pager = HOSTONLY
	hooksPath = ~/HOSTONLY
[credential]
	helper = HOSTONLY
[github]
	token = SECRET
[http "https://example.com"]
	extraHeader = Authorization: SECRET
[url "https://SECRET@example.com/"]
	insteadOf = https://example.com/
[remote "a"]
	url = https://me:SECRET@example.com/a
[filter "crypt"]
	required = true
`)
	home.Write("work", "[user]\nemail = work@example.com\n")
	home.Write("other", "[user]\nemail = other@example.com\n")
	home.Write(".config/git/ignore", "*.scratch\r\n")
	dir := state.ProjectDir(t.TempDir())

	user, err := gitconfig.ReadUser(t.Context(), dir, repo.Dir)
	require.NoError(t, err)
	for _, want := range []string{"work@example.com", "status --short", "*.scratch\n", "https://example.com/a", `[filter "crypt"]`} {
		assert.Contains(t, content(user), want)
	}
	for _, unwanted := range []string{"other@", "HOSTONLY", "SECRET", "gpgsign"} {
		assert.NotContains(t, content(user), unwanted)
	}
	assert.Len(t, user.Notices, 1)

	home.Write("work", "[user]\nemail = changed@example.com\n")
	user, err = gitconfig.ReadUser(t.Context(), dir, repo.Dir)
	require.NoError(t, err)
	assert.Contains(t, content(user), "changed@example.com")
	assert.Empty(t, user.Notices)

	t.Setenv("PATH", "")
	cached, err := gitconfig.ReadUser(t.Context(), dir, repo.Dir)
	require.NoError(t, err)
	assert.Equal(t, user, cached, "an unchanged start needs no git")
}
