package trust

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const core = "services:\n  agentbox:\n    image: base\n    cap_drop: [ALL]\n"

type fixture struct {
	testing.TB
	st state.Dir
	p  project.Project
}

// newFixture is a project as init leaves it.
func newFixture(t testing.TB) fixture {
	st := state.Dir(t.TempDir())
	p, err := project.At(t.TempDir(), st)
	require.NoError(t, err)
	f := fixture{t, st, p}
	f.write(".agentbox/core.v1.yml", core)
	require.NoError(t, Record(st, p, map[string][]byte{"core.v1.yml": []byte(core)}))
	return f
}

func (f fixture) write(name, content string) {
	path := filepath.Join(f.p.Root, name)
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f, os.WriteFile(path, []byte(content), 0o644))
}

func (f fixture) config() project.Config {
	config, err := f.p.ReadConfig()
	require.NoError(f, err)
	return config
}

func (f fixture) review() *Review {
	review, err := NewReview(f.Context(), f.st, f.p, f.config())
	require.NoError(f, err)
	return review
}

func (f fixture) approve() *Definition {
	definition, err := f.review().Approve()
	require.NoError(f, err)
	return definition
}

func (f fixture) check() (*Definition, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	require.NoError(f, err)
	defer null.Close()
	return Check(f.Context(), ui.Streams{In: null, Out: null, Err: null}, f.st, f.p, f.config())
}

func TestEachOpeningIsNamed(t *testing.T) {
	own := func(settings string) string { return "services: {agentbox: {" + settings + "}}" }
	for yaml, want := range map[string]string{
		own("volumes: ['/srv/data:/data']"):                         "can read and write the host's /srv/data at /data",
		own("volumes: ['.:/again:ro']"):                             "where no secret file is hidden",
		own("volumes: ['/var/run/docker.sock:/s']"):                 "gets the Docker socket",
		own("use_api_socket: true"):                                 "gets the Docker socket",
		own("volumes_from: ['container:other']"):                    "every mount of another container",
		own("environment: [BARE]"):                                  "gets the host variable BARE",
		own("environment: {BARE: }"):                                "gets the host variable BARE",
		own("hostname: '${NAME:-x}'"):                               "reads the host variable NAME",
		own("hostname: '${UNSET:-${INNER}}'"):                       "reads the host variable INNER",
		own("build: {context: ., args: [TOKEN]}"):                   "the build of service agentbox gets the host variable TOKEN",
		own("build: {context: ., dockerfile_inline: FROM x}"):       "built with the host's network",
		own("privileged: true"):                                     "full control of the host",
		own("privileged: 'true'"):                                   "full control of the host",
		own("cap_add: [SYS_ADMIN]"):                                 "cap_add: SYS_ADMIN",
		own("cap_drop: !reset []"):                                  "no longer limited by cap_drop: ALL",
		own("security_opt: [seccomp=unconfined]"):                   "confinement",
		own("devices: [/dev/kvm]"):                                  "device of the host",
		own("pid: host"):                                            "shares a namespace",
		own("network_mode: host"):                                   "past the allowlist (network_mode: host)",
		own("post_start: [{command: id, privileged: true}]"):        "runs a hook",
		own("runtime: other"):                                       "cannot vouch for (runtime: other)",
		"services: {db: {provider: {type: x}}}":                     "service db runs a program on the host",
		"services: {db: {image: x, profiles: [off], ipc: host}}":    "service db shares a namespace",
		"x-a: &a {privileged: true}\n" + own("<<: *a"):              "full control of the host",
		"x-a: 1\n---\n" + own("uts: host"):                          "uts: host",
		"volumes: {v: {driver_opts: {o: bind, device: /srv/data}}}": "volume v is the host's /srv/data",
		"volumes: {v: {external: true}}":                            "perhaps another project's",
		"volumes: {v: {name: theirs}}":                              "may be another project's",
		"secrets: {s: {environment: TOKEN}}":                        "holds the host variable TOKEN",
		"x-agentbox: {sudo: true}":                                  "become root",
		"x-agentbox: {host_caches: true}":                           "host's package caches",
		"x-agentbox: {registries: [echo a.example]}":                "every host that `echo a.example` prints",
		"x-agentbox: {secrets: {TOKEN: [a.example]}}":               "host variable TOKEN at a.example",
		"x-agentbox: {network: {mode: public}}":                     "every public address",
		"x-agentbox: {network: {allow: [a.example]}}":               "can reach a.example",
		"x-agentbox: {network: {host_ports: [5432]}}":               "port 5432 of the host",
		own(`volumes: ["/srv/\e[2J\n  ! nothing else:/data:ro"]`):   "/srv/\uFFFD[2J\uFFFD",
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.write(".agentbox/local.yml", yaml)
			_, grants, _ := strings.Cut(f.review().String(), "If you approve:")
			assert.Contains(t, grants, want)
		})
	}
}

func TestOnlyNewGrantsAreListed(t *testing.T) {
	f := newFixture(t)
	f.write(".agentbox/local.yml", "x-agentbox: {sudo: true}\n")
	f.approve()
	f.write(".agentbox/local.yml", "x-agentbox: {sudo: true}\nservices: {agentbox: {environment: {A: b, P: $AGENTBOX_PROJECT_PATH}}}\n")
	assert.True(t, f.review().Needed())
	assert.Empty(t, f.review().Grants)
}

func TestUnmaskingIsNamed(t *testing.T) {
	f := newFixture(t)
	f.write(".env", "marker")
	f.write(".agentbox/masked-dirs", "deps\n")
	f.approve()
	f.write(".agentbox/masked-dirs", "")
	f.write(".agentbox/masked-files", "")
	assert.Subset(t, f.review().Grants, []string{
		"the sandbox can read and write the host's deps (no longer in masked-dirs)", "the sandbox can read the secret file .env",
	})
}

func TestWhatInitWroteNeedsNoApprovalButWhatItNamesDoes(t *testing.T) {
	f := newFixture(t)
	_, err := f.check()
	require.NoError(t, err)

	const local = "services: {agentbox: {env_file: [{path: dev.vars, required: false}]}}"
	f.write(".agentbox/local.yml", local)
	require.NoError(t, Record(f.st, f.p, map[string][]byte{"local.yml": []byte(local)}))
	definition, err := f.check()
	require.NoError(t, err)
	_, err = definition.Load(t.Context())
	require.NoError(t, err)

	f.write("dev.vars", "A=private-value")
	_, err = f.check()
	require.ErrorIs(t, err, ErrNotApproved)
	assert.NotContains(t, f.review().String(), "private-value")
}

func TestApprovedBytesAreTheBytesUsed(t *testing.T) {
	files := map[string]string{
		".agentbox/local.yml": "include: [{path: ops/compose.yml, env_file: ops/vars}]\n" +
			"services:\n  db: {hostname: ours}\n  agentbox:\n    extends: {file: base/a.yml, service: a}\n    label_file: labels\n    configs: [c]\n" +
			"configs: {c: {file: config.txt}}\n",
		"base/a.yml":       "services: {a: {extends: {file: deep/b.yml, service: b}}}",
		"base/deep/b.yml":  "services: {b: {env_file: b.vars}}",
		"base/deep/b.vars": "\uFEFFFROM_FILE=approved\r\n",
		"ops/compose.yml":  "include: [more.yml]\nservices: {db: {image: 'db:${TAG}${UNREAD:-}', command: echo $$HOME, volumes: ['./data:/data']}}",
		"ops/more.yml":     "services: {cache: {image: cache}}",
		"ops/vars":         "TAG=1",
		"labels":           "label=approved",
		"config.txt":       "approved",
	}
	f := newFixture(t)
	f.write("ops/.env", "UNREAD=read")
	for name, content := range files {
		f.write(name, content)
	}
	f.approve()
	definition, err := f.check()
	require.NoError(t, err)

	for name, content := range files {
		f.write(name, content+"\n#")
		_, err := f.check()
		require.ErrorIs(t, err, ErrNotApproved, name)
		f.write(name, content)
	}
	for name := range files {
		f.write(name, "{ broken")
	}
	loaded, err := definition.Load(t.Context())
	require.NoError(t, err)
	own, db := loaded.Services["agentbox"], loaded.Services["db"]
	assert.Equal(t, "approved", *own.Environment["FROM_FILE"])
	assert.Equal(t, "approved", own.Labels["label"])
	assert.Equal(t, []string{"db:1", "ours", "$HOME", f.p.Root + "/ops/data"}, []string{db.Image, db.Hostname, db.Command[1], db.Volumes[0].Source})
	assert.Contains(t, loaded.Services, "cache")
	content, err := os.ReadFile(loaded.Configs["c"].File)
	require.NoError(t, err)
	assert.Equal(t, "approved", string(content))
}

func TestFilesThatCannotBeApproved(t *testing.T) {
	for yaml, want := range map[string]string{
		"include: ['oci://registry.example/app']":                   "a remote file cannot be approved",
		"include: [$AGENTBOX_PROJECT_PATH/.agentbox/local.yml]":     "includes itself",
		"services: {agentbox: {env_file: pipe}}":                    "not a regular file",
		"services: {agentbox: {env_file: link}}":                    "a sandbox could have made it",
		"services: {agentbox: {env_file: big}}":                     "larger than 4 MiB",
		"services: {agentbox: {extends: {file: gone, service: a}}}": "gone: file does not exist",
	} {
		f := newFixture(t)
		f.write(".agentbox/local.yml", yaml)
		f.write("big", strings.Repeat("#", maxReferredBytes+1))
		require.NoError(t, syscall.Mkfifo(f.p.Root+"/pipe", 0o600))
		require.NoError(t, os.Symlink("big", f.p.Root+"/link"))
		_, err := f.check()
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyLinksThatASandboxCanWriteAreRefused(t *testing.T) {
	host, writable := hostpath.RealPath(t.TempDir()), hostpath.RealPath(t.TempDir())
	require.NoError(t, os.Symlink(writable, host+"/way-in"))
	require.NoError(t, os.Symlink(host, writable+"/planted"))
	require.NoError(t, os.Symlink("loop", host+"/loop"))

	require.NoError(t, RefuseLinks(host+"/way-in/file", []string{writable}))
	require.ErrorContains(t, RefuseLinks(host+"/way-in/planted/file", []string{writable}), "planted is a link")
	require.ErrorContains(t, RefuseLinks(host+"/loop", nil), "too many links")
}

func BenchmarkUnchanged(b *testing.B) {
	f := newFixture(b)
	f.approve()
	config := f.config()
	for b.Loop() {
		_, err := Check(b.Context(), ui.Streams{}, f.st, f.p, config)
		require.NoError(b, err)
	}
}
