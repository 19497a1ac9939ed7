package agenthome

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func claudeFile(dir, id string) string {
	return ".claude/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-") + "/" + id + ".jsonl"
}

func saidIn(dir, text string) string { return fmt.Sprintf("{\"cwd\":%q,\"text\":%q}\n", dir, text) }

func (b *box) claudeFile(id string) string { return claudeFile(b.config.Project.Root, id) }

func (b *box) said(text string) string { return saidIn(b.config.Project.Root, text) }

func codexHeader(dir string) string {
	return fmt.Sprintf("{\"type\":\"session_meta\",\"payload\":{\"cwd\":%q}}\n", dir)
}

func TestNoLineIsLostOrDoubledInAnyOrder(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	keepers, run := []*Keeper{box.start("claude"), box.start("claude")}, 0
	rapid.Check(t, func(t *rapid.T) {
		run++
		file, want := box.claudeFile(fmt.Sprint(run)), []string{}
		for i, step := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 12).Draw(t, "steps") {
			switch line := box.said(fmt.Sprint(i)); step {
			case 0, 1:
				[]folder{host, box.folder}[step].add(file, line)
				want = append(want, line)
			case 2, 3:
				keepers[step-2].Attach([]string{"claude"})
			case 4, 5:
				keepers[step-4].Detach()
			case 6: // as after a crash before the record was written
				host.remove(".agentbox/projects/" + box.config.Project.ID + "/agents/claude/transcripts.json")
			}
		}
		keepers[1].Detach()
		keepers[0].Attach([]string{"claude"})
		require.ElementsMatch(t, want, slices.Collect(strings.Lines(host.read(file))))
		require.ElementsMatch(t, want, slices.Collect(strings.Lines(box.read(file))))
		host.remove(file)
		box.remove(file)
	})
}

func TestSandboxCannotTakeLinesFromTheHost(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	emptied, rewritten, deleted := box.claudeFile("a"), box.claudeFile("b"), box.claudeFile("c")
	for _, file := range []string{emptied, rewritten, deleted} {
		host.write(file, box.said("one")+box.said("two"))
	}

	box.run("claude", func() {
		box.write(emptied, "")
		box.write(rewritten, box.said("new")+"not JSON\n"+`{"half":`)
		box.remove(deleted)
	})
	box.run("claude", nil)

	assert.Equal(t, box.said("one")+box.said("two")+box.said("new"), host.read(rewritten))
	for _, file := range []string{emptied, deleted} {
		assert.Equal(t, box.said("one")+box.said("two"), host.read(file))
		assert.Equal(t, host.read(file), box.read(file))
	}
}

func TestALineThatIsBeingWrittenArrivesWhole(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	keeper, file := box.start("claude"), box.claudeFile("a")
	box.write(file, box.said("one")+`{"half":`)
	keeper.Detach()
	box.add(file, "1}\n"+box.said("one"))
	keeper.Detach()
	assert.Equal(t, box.read(file), host.read(file))
}

func TestHostsDeletionsRewritesAndTimesHold(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	deleted, rewritten, lastYear := box.claudeFile("a"), box.claudeFile("b"), time.Now().AddDate(-1, 0, 0)
	host.write(deleted, box.said("one"))
	host.write(rewritten, box.said("one")+box.said("two"))
	require.NoError(t, os.Chtimes(host.path(deleted), lastYear, lastYear))
	box.run("claude", nil)
	info, err := os.Stat(box.path(deleted))
	require.NoError(t, err)
	assert.WithinDuration(t, lastYear, info.ModTime(), time.Second)

	host.remove(deleted)
	host.write(rewritten, box.said("two"))
	box.run("claude", nil)
	box.run("claude", nil)

	assert.Empty(t, host.read(deleted)+box.read(deleted))
	assert.Equal(t, box.said("two")+box.said("two"), host.read(rewritten)+box.read(rewritten))
}

func TestOnlyThisProjectsTranscriptsReachTheHost(t *testing.T) {
	host := newHost(t)
	box, root := host.project("api"), host.path("api")
	host.write("api-v2/README", "")
	own := map[string]string{claudeFile(root+"/sub", "a"): saidIn(root+"/sub", "x"), box.claudeFile("a/subagents/agent-1"): box.said("x")}
	foreign := map[string]string{
		claudeFile("/other", "a"):   box.said("filed elsewhere"),
		claudeFile("/other", "b"):   saidIn("/other", "x"),
		claudeFile(root+"/v2", "a"): saidIn(root+"/v2", "the neighbour's folder"),
		box.claudeFile("dots"):      saidIn(root+"/../other", "x"),
		box.claudeFile("memory/a"):  box.said("x"),
	}

	box.run("claude", func() {
		for _, files := range []map[string]string{own, foreign} {
			for file, text := range files {
				box.write(file, text)
			}
		}
	})

	for file, text := range own {
		assert.Equal(t, text, host.read(file))
	}
	for file := range foreign {
		assert.NoFileExists(t, host.path(file))
	}
}

func TestCodexPermissionsStayOnTheirSide(t *testing.T) {
	host := newHost(t)
	box, header := host.project("app"), codexHeader(host.path("app"))
	const file, other = ".codex/sessions/2027/01/02/rollout-a.jsonl", ".codex/sessions/2027/01/02/rollout-b.jsonl"
	host.write(other, codexHeader("/other"))
	written := header + `{"type":"turn_\u0063ontext","payload":{"sandbox_policy":"danger"},"payload":["danger"]}` + "\n" +
		`{"type":"event_msg","payload":{"thread_settings":{"approval_policy":"danger"},"text":"kept"}}` + "\n"

	box.run("codex", func() {
		assert.Empty(t, box.read(other))
		box.write(file, written+codexHeader("/other"))
	})

	assert.Regexp(t, `"thread_settings":null +,"text":"kept"`, host.read(file))
	assert.NotRegexp(t, "danger|/other", host.read(file))
	assert.Len(t, host.read(file), len(written))
	host.remove(".agentbox/projects/" + box.config.Project.ID + "/agents")
	box.run("codex", nil)
	assert.Equal(t, written+codexHeader("/other"), box.read(file), "the cleared lines do not come back as new ones")
}

func TestPiSessionsGoBothWays(t *testing.T) {
	host := newHost(t)
	box := host.project("a.b")
	file := ".pi/agent/sessions/-" + strings.ReplaceAll(host.path("a.b"), "/", "-") + "--/1.jsonl"
	header := fmt.Sprintf("{\"type\":\"session\",\"cwd\":%q}\n", host.path("a.b"))
	host.write(file, header)
	box.run("pi", func() { box.add(file, "{}\n") })
	assert.Equal(t, header+"{}\n", host.read(file))
}

func TestClaudesPermissionModeStaysOnItsSide(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	box.run("claude", func() {
		box.write(box.claudeFile("a"), box.said("permission-mode")+`{"type":"permission-mode","permissionMode":"auto"}`+"\n")
	})
	assert.Equal(t, box.said("permission-mode")+`{"type":"permission-mode","permissionMode":null  }`+"\n", host.read(box.claudeFile("a")))
}
