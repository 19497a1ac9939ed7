package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const least = `manifest_version = 1
provider.id = "demo"
provider.version = "v1.2-beta"
runtime.kind = "exec"
runtime.command = ["python3", "./run.py", "--data=./x", "./a/../b"]
features.supported = ["exec.run"]
`

// with replaces the line of each key, or adds it.
func with(lines ...string) []byte {
	kept := slices.DeleteFunc(strings.Split(least, "\n"), func(old string) bool {
		key, _, _ := strings.Cut(old, " ")
		return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+" ") })
	})
	return []byte(strings.Join(append(kept, lines...), "\n"))
}

func refusal(t *testing.T, raw []byte) *provider.Error {
	t.Helper()
	_, err := Parse(raw)
	var coded *provider.Error
	require.ErrorAs(t, err, &coded, string(raw))
	return coded
}

func TestTheLeastManifestGetsTheDefaultsHoweverItWasSaved(t *testing.T) {
	m, err := Parse([]byte(least))
	require.NoError(t, err)
	assert.Equal(t, []any{"demo", 10_000, 60_000}, []any{m.Provider.Name, m.Runtime.StartupTimeoutMS, m.Runtime.CallTimeoutMS})
	assert.Equal(t, []string{"python3", "/root/run.py", "--data=./x", "/root/b"}, m.Argv("/root"))
	for _, same := range []string{
		"\ufeff" + strings.ReplaceAll(least, "\n", "\r\n"),
		least + `operation_contract_version = 1
			compat = {protocol = "epp/1", requires = {cli = ">=0.3", sdk = ">=9"}}
			operations.cli = ["sandbox.create"]
			commands = {protocol = "provider-commands/1", entries = [{id = "x"}]}`,
	} {
		again, err := Parse([]byte(same))
		require.NoError(t, err)
		assert.Equal(t, m, again)
	}
}

func TestAllFaultsAreReportedTogether(t *testing.T) {
	faults := map[string]string{
		`manifest_version = 2`:                                     "manifest_version must be 1",
		`provider.id = "abx-x"`:                                    "reserved",
		`provider.version = 1.0`:                                   "provider.version must be a string",
		`provider.name = []`:                                       "provider.name must be",
		`compat.requires.cli = "0.3"`:                              "compat.requires.cli must be comparators",
		`runtime.command = ["run.BAT", "./../x"]`:                  "leaves the plugin's folder",
		`runtime.call_timeout_ms = 99`:                             "from 100 to 3600000",
		`features.supported = ["fly"]`:                             `unknown feature "fly"`,
		`security.filesystem = ["all"]`:                            `security.filesystem has "all"`,
		`security.env_passthrough = ["A=B"]`:                       "not the name of a variable",
		`core.inherit = ["github_token"]`:                          `core.inherit has "github_token"`,
		`auth.any_of = [["absent"]]`:                               `"absent", which is not in config.fields`,
		`config.fields.Big = {}`:                                   "config.fields.Big needs a name",
		`config.fields.http_timeout = {}`:                          "http_timeout has a reserved name",
		`config.fields.a = {type = "enum"}`:                        "config.fields.a.choices must",
		`config.fields.b = {type = "list"}`:                        `config.fields.b.type has "list"`,
		`config.fields.c = {secret = true, default = "not shown"}`: "config.fields.c.default must not",
		`template.server_start = "image_cmd"`:                      "template.cmd must be set",
	}
	var lines []string
	for line, fault := range faults {
		lines = append(lines, line)
		assert.Contains(t, refusal(t, with(line)).Message, fault)
	}
	all := refusal(t, with(lines...))
	assert.Equal(t, provider.CodeManifest, all.Code)
	assert.NotContains(t, all.Message, "not shown")
	for _, fault := range faults {
		assert.Contains(t, all.Message, fault)
	}
	assert.Contains(t, refusal(t, []byte(least+"oops")).Message, "line 7")
	assert.Contains(t, refusal(t, []byte(least+strings.Repeat("\n", MaxSize))).Message, "256 KiB")
}

func TestOtherProvidersKeysAreOutOfReach(t *testing.T) {
	for _, name := range []string{"AGENTBOX_PROVIDER_E2B__API_KEY", "abx_sandbox_api_key", "E2B_API_KEY", "Alicloud_X", "OPEN_SANDBOX_API_KEY"} {
		for _, key := range []string{"security.env_passthrough", "config.fields.a.env"} {
			assert.Contains(t, refusal(t, with(fmt.Sprintf("%s = [%q]", key, name))).Message, "reserved")
		}
	}
	m, err := Parse(with(`core.inherit = ["sandbox_api_key"]`, `config.fields.ratio = {type = "float", default = 0.5}`))
	require.NoError(t, err)
	fields := m.Definition().Fields
	require.Len(t, fields, 2)
	assert.Equal(t, "0.5", fields[0].Default)
	assert.Equal(t, []any{"sandbox_api_key", true, []string(nil)}, []any{fields[1].Key, fields[1].Secret, fields[1].Env})
}

func TestOtherKindsNameTheirReplacement(t *testing.T) {
	for _, c := range [][3]string{
		{"node", "opensandbox", "--provider opensandbox"},
		{"python", "alicloud-container", "--provider alicloud-container"},
		{"node", "demo", `kind = "exec"`},
		{"python", "demo", `kind = "exec"`},
		{"rest", "demo", "provider config e2b set"},
	} {
		err := refusal(t, fmt.Appendf(nil, "manifest_version = 1\nruntime.kind = %q\nprovider.id = %q\ncompat.protocol = 'node/1'", c[0], c[1]))
		assert.Equal(t, provider.CodeManifest, err.Code)
		assert.Contains(t, err.Suggestion, c[2])
	}
}

func TestRequirementsAreComparedWithTheLevel(t *testing.T) {
	for _, met := range []string{">=0.3", ">= v0.2.9, <1", "==0.3", "!=0.4", "~=0.2", "~=0.3.0", "~=0", ">0.3.0rc1", "<=0.3.0.0", ""} {
		_, err := Parse(with(fmt.Sprintf("compat.requires.cli = %q", met)))
		assert.NoError(t, err, met)
	}
	for _, unmet := range []string{">=0.4", ">0.3", "<0.3", "~=0.2.1", ">=0.1, !=0.3", "<=0.3-beta", ">=0.10"} {
		assert.Equal(t, provider.CodeVersion, refusal(t, with(fmt.Sprintf("compat.requires.cli = %q", unmet))).Code, unmet)
	}
	assert.Equal(t, provider.CodeVersion, refusal(t, with(`compat.protocol = "epp/2"`)).Code)
}

func FuzzVersionsAreOrdered(f *testing.F) {
	texts := rapid.StringMatching(`v?[0-2](\.[0-2]){0,3}(-rc|\.x)?`)
	fuzztest.Property(f, func(t *rapid.T) {
		text := texts.Draw(t, "b")
		a, _ := parseVersion(texts.Draw(t, "a"))
		b, ok := parseVersion(text)
		require.True(t, ok)
		assert.Equal(t, a.compare(b), -b.compare(a))
		below, _ := a.satisfies("<" + text)
		notBelow, _ := a.satisfies(">=" + text)
		assert.NotEqual(t, below, notBelow)
	})
}

func FuzzNoAcceptedPathLeavesThePlugin(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		word := "./" + rapid.StringMatching(`(\.\.|\.|a|/){0,8}`).Draw(t, "path")
		if m, err := Parse(with(fmt.Sprintf("runtime.command = ['sh', %q]", word))); err == nil {
			assert.True(t, strings.HasPrefix(m.Argv("/plugins/demo")[1]+"/", "/plugins/demo/"))
		}
	})
}

func TestLoadDoesNotWaitForAFIFO(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(root, FileName), 0o600))
	_, _, err := Load(root)
	assert.ErrorContains(t, err, "not a plain file")
}

func FuzzParse(f *testing.F) {
	example, err := os.ReadFile("../../../../docs/providers/example/" + FileName)
	require.NoError(f, err)
	f.Add(example)
	f.Add(with(`compat.requires.cli = "~=0.3, <1"`, `auth.any_of = [["a"]]`, `config.fields.a.default = ["x"]`, `config.fields."\u001b" = 1`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, err := Parse(raw)
		if err != nil {
			assert.Contains(t, []provider.Code{provider.CodeManifest, provider.CodeVersion}, provider.Classify(err).Code)
			assert.Equal(t, ui.Printable(err.Error()), err.Error())
			return
		}
		assert.True(t, ValidID(m.Definition().ID))
		assert.NotEmpty(t, m.Argv("/root"))
	})
}
