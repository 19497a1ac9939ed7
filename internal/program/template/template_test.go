package template

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzAValueStaysTextWhereverItsPlaceholderStands(f *testing.F) {
	command := Command{Args: []Arg{{Name: "v"}, {Name: "n", Type: Integer, Default: "010"}}, Line: Line{Script: `# it's {v}
printf '[%s]' {v} a{v}b "é {v}" 'x {v}' "$(printf %s. {v})" "` + "`printf %s. {v}`" + `" "it's {v}" $(({n} + 1)) \{v} "${v-unset}" '{other}'
cat <<END
'{v}'
END`}}
	pieces := []string{"'", `"`, "$(echo ran)", "`echo ran`", `\`, " ", "\n", "*", ";", "{v}", "{n}", "$HOME", "END", "-n", "é"}
	fuzztest.Property(f, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "value"), "")
		request, err := command.Request(map[string]string{"v": value})
		require.NoError(t, err)
		run := exec.Command(request.Argv[0], request.Argv[1:]...)
		run.Env = append(request.Env, "PATH=/bin:/usr/bin")
		output, err := run.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, strings.ReplaceAll("[@][a@b][é @][x @][@.][@.][it's @][11][{v}][unset][{other}]'@'\n", "@", value), string(output))
	})
}

func TestWordsNeedNoShell(t *testing.T) {
	t.Parallel()
	m, _, err := Parse([]byte("name: a\ncustom_commands:\n  c: {cmd: [/bin/x, '--to={a}', '{b}', 1.10], args: [{name: a}, {name: b}]}\n"))
	require.NoError(t, err)
	request, err := m.Commands["c"].Request(map[string]string{"a": "{b} $x", "b": "2"})
	require.NoError(t, err)
	assert.EqualValues(t, []string{"/bin/x", "--to={b} $x", "2", "1.10"}, request.Argv)
}

func TestAManifestReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const text = "name: a\nversion: 1.10\nbase: {image: debian}\nenv: {A: 010, B: true, C: }\nserver: {}\nbuild:\n  pip: []\n  run:\n    - |\n      one\n      two\n"
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "\n\n"} {
		m, ignored, err := Parse([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, Manifest{
			Name: "a", Version: "1.10", Base: "debian", Env: Variables{"A": "010", "B": "true", "C": ""}, Build: Build{Run: []Text{"one\ntwo\n"}},
		}, m)
		assert.Equal(t, []string{"build.pip", "server"}, ignored)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	t.Parallel()
	command := func(cmd string) string {
		return "name: a\ncustom_commands:\n  c:\n    args: [{name: v}]\n    cmd: " + cmd
	}
	for text, fault := range map[string]string{
		"":                                      "the name",
		"name: ../a":                            "the name",
		"name: base":                            "built-in",
		"name: a\nname: b":                      "is there twice",
		"name: a\nbase: \"x\\nRUN y\"":          "not the name of an image",
		"name: a\nports: [0]":                   "port 0",
		"name: a\nresources: {cpu: -1}":         "resources",
		"name: a\nresources: {cpu: .inf}":       "resources",
		"name: a\nenv: {A=B: c}":                "cannot be a variable",
		"name: a\nbuild: {env: {A: \"\\nb\"}}":  "line break",
		"name: a\nbuild: {steps: [{type: up}]}": "none of run",
		"name: a\nauthor: *a":                   "alias",
		"name: " + strings.Repeat("[", 30000):   "nested",
		command("echo $(({v}))"):                "arithmetic",
		command("'[[ {v} -eq 1 ]]'"):            "arithmetic",
		command("echo ${x:-{v}}"):               "inside ${...}",
		command("echo {w}"):                     "not among args",
		command(`"cat <<'E'\n{v}\nE"`):          "here-document",
	} {
		_, _, err := Parse([]byte(text))
		assert.ErrorContains(t, err, fault, "%.80s", text)
	}
}
