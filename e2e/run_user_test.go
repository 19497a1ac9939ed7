package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// Field cases 1 and 2.
func TestCommandsRunAsTheCallerFromOneImage(t *testing.T) {
	t.Parallel()
	users := []harness.User{harness.DefaultUser()}
	rootless := harness.IsRootless(t)
	if harness.IsRoot() && !rootless { // a rootless engine serves one user
		users = append(users, harness.User{UID: 501, GID: 20}, harness.User{})
	}

	images := map[string]bool{}
	for _, user := range users {
		p := harness.NewAs(t, user).Init()
		session := p.Hold()
		ids := fmt.Sprintf("%d:%d", user.UID, user.GID)

		assert.Equal(t, map[bool]string{false: ids, true: "0:0"}[rootless], p.Sh(`echo "$(id -u):$(id -g)"`).OK())
		assert.NotEmpty(t, p.Sh("id -gn >/dev/null; whoami").OK())
		assert.Equal(t, p.Home+" "+p.Home, p.Sh(`echo "$HOME" "$(getent passwd "$(id -u)" | cut -d: -f6)"`).OK())
		p.Sh("mkdir made; touch made/file ~/file").OK()
		assert.Equal(t, ids, p.HostSh(`ls -ln made/file | awk '{ print $3 ":" $4 }'`).OK())
		assert.Empty(t, p.Foreign())
		assert.Regexp(t, `^(Cap(Inh|Prm|Eff|Amb):\s+0+\s*){4}$`, p.Run("grep", "-E", "^Cap(Inh|Prm|Eff|Amb)", "/proc/self/status").OK())
		images[p.Inspect("{{.Image}}")] = true
		session.End().OK()
	}
	assert.Len(t, images, 1)
}

func TestCommandsCannotGainPrivilegesAndHaveAProcessLimit(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()

	assert.Regexp(t, `NoNewPrivs:\s+1`, p.Run("cat", "/proc/self/status").OK())
	p.Agentbox("run", "--user", "root", "--", "install", "-m", "4755", "/usr/bin/id", "/usr/local/bin/setuid-id").OK()
	assert.Equal(t, p.Run("id", "-u").OK(), p.Run("setuid-id", "-u").OK())
	p.Run("chown", "12345", "/usr/local/bin/setuid-id").Fails("not permitted") // also as the uid 0 of a rootless engine
	p.Run("ls", "/proc/1/fd/0", "-L").Fails("Permission denied")

	assert.Equal(t, "false", p.Inspect("{{.HostConfig.Privileged}}"))
	if !harness.HasCgroups(t) {
		assert.Contains(t, doctorChecks(t, p, 0)["limits"].Detail, "processes")
		return
	}
	limit, err := strconv.Atoi(p.Inspect("{{.HostConfig.PidsLimit}}"))
	require.NoError(t, err)
	assert.Positive(t, limit)
}

func TestUserRootInstallsSomethingInALiveSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("greet/DEBIAN/control", "Package: greet\nVersion: 1\nArchitecture: all\nMaintainer: Test User <user@example.com>\nDescription: greets\n")
	p.Write("greet/usr/bin/greet", "#!/bin/sh\necho hello\n")
	p.Hold()
	p.Run("dpkg-deb", "--build", "--root-owner-group", "greet", "/tmp/greet.deb").OK()
	if !harness.IsRootless(t) { // there, the user owns the image's files
		p.Run("dpkg", "--install", "/tmp/greet.deb").Fails()
	}

	p.Agentbox("run", "--user", "root", "--", "apt-get", "install", "--yes", "/tmp/greet.deb").OK()

	assert.Equal(t, "hello", p.Run("greet").OK())
	assert.Empty(t, p.Foreign(), "root left files in the user's folders")
}

// Field case 3.
func TestParentsOfAMountInHomeAreWritableAndNothingIsChowned(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("~/data/file", "shared")
	stranger := harness.New(t)
	if harness.IsRoot() {
		stranger = harness.NewAs(t, harness.User{UID: 1002, GID: 1002})
	}
	p.Configure(fmt.Sprintf(`services:
  agentbox:
    volumes:
      - ${HOME}/data:${HOME}/.local/share/tool/data
      - %s:${HOME}/.local/share/other/data
      - store:${HOME}/.local/share/third/store
volumes:
  store:
`, stranger.Dir))

	out := p.Sh(`cd ~/.local; touch new share/new share/{tool,other,third}/new share/third/store/new; cat share/tool/data/file`)

	assert.Equal(t, "shared", out.OK())
	assert.Empty(t, p.Foreign())
	assert.Empty(t, stranger.Foreign())
}

func TestNewFilesFollowTheCallersUmask(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	assert.Equal(t, "600", p.HostSh("umask 077; agentbox run -- touch private && stat -c %a private").OK())
}

func TestAnInlineConfigBelongsToItsUID(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Configure(fmt.Sprintf(`configs: {note: {content: for you}}
services:
  agentbox:
    configs: [{source: note, target: /etc/note, uid: "%d", gid: "42", mode: 0400}]
`, p.UIDInside()))
	assert.Equal(t, "42 400\nfor you", strings.TrimSpace(p.Sh("stat -c '%g %a' /etc/note; cat /etc/note").OK()))
}
