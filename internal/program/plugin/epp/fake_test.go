package epp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const secret = "s3cret-Token-value"

// TestMain lets the test binary be the plugin.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "plugin" {
		var steps script
		if json.Unmarshal([]byte(os.Args[2]), &steps) != nil {
			os.Exit(9)
		}
		steps.serve()
		os.Exit(0)
	}
	exitTime, exitGrace, patience = 300*time.Millisecond, 2*time.Second, 300*time.Millisecond
	os.Exit(m.Run())
}

// script says what the plugin does for each method. A step is a verb of perform, a space and an argument.
type script map[string][]string

func (s script) serve() {
	// A child shows whether the whole group is ended.
	sleeper := exec.Command("sleep", "600")
	_ = sleeper.Start()
	appendTo("pids", fmt.Sprintf("%d\n%d\n", os.Getpid(), sleeper.Process.Pid))
	appendTo("env", strings.Join(os.Environ(), "\n"))
	usual := script{
		"initialize": {`result {"protocol":"epp/1"}`}, "shutdown": {"result {}"},
		"sandbox.get": {`result {"sandbox_id":"box"}`}, "sandbox.create": {`result {"sandbox_id":"box"}`},
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		appendTo("calls", lines.Text()+"\n")
		var call message
		if json.Unmarshal(lines.Bytes(), &call) != nil || call.ID == nil {
			continue
		}
		steps, known := s[call.Method]
		if !known {
			if steps, known = usual[call.Method]; !known {
				steps = []string{`error {"code":-32601}`}
			}
		}
		for _, step := range steps {
			perform(string(call.ID), step)
		}
	}
	for _, step := range s["end"] {
		perform("", step)
	}
}

func perform(id, step string) {
	verb, argument, _ := strings.Cut(step, " ")
	switch count, rest, _ := strings.Cut(argument, " "); verb {
	case "result", "error":
		fmt.Fprintf(os.Stdout, `{"jsonrpc":"2.0","id":%s,%q:%s}`+"\n", id, verb, argument)
	case "exec.output", "exec.exit", "pty.output", "pty.exit", "log":
		fmt.Fprintf(os.Stdout, `{"jsonrpc":"2.0","method":%q,"params":%s}`+"\n", verb, argument)
	case "stdout":
		fmt.Fprint(os.Stdout, argument)
	case "stderr":
		fmt.Fprint(os.Stderr, argument)
	case "repeat":
		for times, _ := strconv.Atoi(count); times > 0; times-- {
			perform(id, rest)
		}
	case "close":
		_ = os.Stdout.Close()
	case "hang":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Hour)
	case "exit":
		os.Exit(3)
	}
}

func appendTo(name, text string) {
	if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString(text)
		_ = file.Close()
	}
}

// fake is a scripted plugin. Its manifest and options may be changed before open.
type fake struct {
	Plugin
	t    *testing.T
	host provider.Host
}

func newFake(t *testing.T, steps script) *fake {
	t.Helper()
	m, err := manifest.Parse([]byte(`
		manifest_version = 1
		provider = {id = "fake", version = "1"}
		runtime = {kind = "exec", command = ["replaced"]}
		features.supported = ["sandbox.lifecycle", "sandbox.timeout", "sandbox.pause", "exec.run", "exec.stream", "process.manage", "files.rw", "pty", "ports.url"]
		core.inherit = ["sandbox_api_key"]
		config.fields = {token = {secret = true}, size = {type = "int"}, fast = {type = "bool"}, unset = {}}`))
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	encoded, err := json.Marshal(steps)
	require.NoError(t, err)
	m.Runtime.Command = []string{self, "plugin", string(encoded)}
	f := &fake{t: t, Plugin: Plugin{Manifest: m, Root: t.TempDir(), DataDir: t.TempDir()}}
	notices, err := os.Create(filepath.Join(f.DataDir, "notices"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = notices.Close() })
	t.Cleanup(f.assertNoProcess)
	f.host = provider.Host{Streams: ui.Streams{Err: notices}, Options: provider.Options{"token": secret}}
	return f
}

// only narrows the features.
func (f *fake) only(features ...provider.Feature) *fake {
	f.Manifest.Features.Supported = append(features, provider.FeatureLifecycle)
	return f
}

func (f *fake) open() provider.Provider {
	f.t.Helper()
	opened, err := Open(f.t.Context(), f.Plugin, f.host)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { assert.NoError(f.t, opened.Close()) })
	return opened
}

func (f *fake) sandbox() provider.Sandbox {
	f.t.Helper()
	box, err := f.open().Create(f.t.Context(), provider.CreateRequest{Template: provider.DefaultTemplate, Timeout: provider.DefaultTimeout})
	require.NoError(f.t, err)
	return box
}

func (f *fake) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.DataDir, name))
	return string(content)
}

// sent returns the parameters of each call of a method.
func (f *fake) sent(method string) (all []string) {
	for line := range strings.Lines(f.file("calls")) {
		var call message
		if json.Unmarshal([]byte(line), &call) == nil && call.Method == method {
			all = append(all, string(call.Params))
		}
	}
	return all
}

func (f *fake) await(method string) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return len(f.sent(method)) > 0 }, time.Minute, 5*time.Millisecond, method)
}

func (f *fake) assertNoProcess() {
	f.t.Helper()
	for _, word := range strings.Fields(f.file("pids")) {
		pid, _ := strconv.Atoi(word)
		assert.Eventually(f.t, func() bool {
			// An orphan stays a zombie where nothing reaps it.
			stat, _ := os.ReadFile("/proc/" + word + "/stat")
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		}, 30*time.Second, 5*time.Millisecond, "process %d is left", pid)
	}
}

func assertCode(t *testing.T, code provider.Code, err error) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, code, provider.Classify(err).Code, err.Error())
}
