package epp

import (
	"bytes"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const started = `result {"process_id":"p"}`

func job() wire.Exec { return wire.Exec{Argv: []string{"job"}, NoInput: true} }

func output(data string) string { return `exec.output {"process_id":"p","data":"` + data + `"}` }

func start(t *testing.T, box provider.Sandbox, request wire.Exec) provider.Process {
	t.Helper()
	process, err := box.Start(t.Context(), request)
	require.NoError(t, err)
	return process
}

func wait(process provider.Process) (string, wire.Exit, error) {
	var printed bytes.Buffer
	exit, err := process.Wait(provider.Output{Stdout: &printed, Stderr: &printed})
	return printed.String(), exit, err
}

func TestOutputKeepsItsOrderAroundTheReply(t *testing.T) {
	t.Parallel()
	steps := []string{output("a"), `exec.output {"process_id":"other","data":"?"}`, `exec.output {"process_id":"p","stream":"stderr","data":"e"}`, output("b"), `exec.exit {"process_id":"p","exit_code":4}`}
	for at := range len(steps) + 1 {
		f := newFake(t, script{"exec.start": append(append(steps[:at:at], started), steps[at:]...)})
		result, err := operate.Run(t.Context(), f.sandbox(), wire.Exec{Argv: []string{"job"}, Env: []string{"A=1", "A=x=2"}, Timeout: 90500 * time.Millisecond}, nil)
		require.NoError(t, err)
		assert.Equal(t, []any{"ab", "e", 4}, []any{string(result.Stdout), string(result.Stderr), result.Exit.Status}, at)
		assert.JSONEq(t, `{"sandbox_id":"box","cmd":"job","args":[],"env":{"A":"x=2"},"cwd":"","user":"","timeout":91}`, f.sent("exec.start")[0])
	}
}

func TestACrashEndsACommandAfterItsOutput(t *testing.T) {
	t.Parallel()
	printed, _, err := wait(start(t, newFake(t, script{"exec.start": {started, output("so far"), "exit"}}).sandbox(), job()))
	assertCode(t, provider.CodeProcess, err)
	assert.Equal(t, "so far", printed)
}

func TestAFloodBeforeTheReplyIsBounded(t *testing.T) {
	t.Parallel()
	_, err := newFake(t, script{"exec.start": {"repeat 999999999 " + output(strings.Repeat("x", 50_000))}}).sandbox().Start(t.Context(), job())
	assertCode(t, provider.CodeProtocol, err)
}

func TestAnUnreadStreamDoesNotBlockOtherCalls(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"exec.start": {started, "repeat 3000 " + output("x")}, "process.kill": {"result {}"}})
	box := f.sandbox()
	process := start(t, box, job())
	_, err := box.Record(t.Context())
	require.NoError(t, err)
	_, _, err = wait(process)
	assert.ErrorContains(t, err, "unread output")
	assert.Len(t, f.sent("process.kill"), 1)
}

func TestASlowReaderAloneLosesNothing(t *testing.T) {
	t.Parallel()
	process := start(t, newFake(t, script{"exec.start": {started, "repeat 3000 " + output("x"), `exec.exit {"process_id":"p"}`}}).sandbox(), job())
	time.Sleep(3 * patience)
	printed, _, err := wait(process)
	require.NoError(t, err)
	assert.Len(t, printed, 3000)
}

func TestATimeoutHoldsWhenThePluginIgnoresIt(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"exec.start": {started}, "process.kill": {"result {}"}})
	result, err := operate.Run(t.Context(), f.sandbox(), wire.Exec{Argv: []string{"job"}, Timeout: time.Millisecond}, nil)
	require.NoError(t, err)
	assert.True(t, result.Exit.TimedOut)
	assert.Equal(t, []string{`{"pid":"p","sandbox_id":"box"}`}, f.sent("process.kill"))
}

func TestAnInterruptEndsACommandWhateverThePluginOffers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		features       []provider.Feature
		starts, stops  string
		signal, notice string
	}{
		{[]provider.Feature{provider.FeatureExec}, "exec.run", "$/cancel", "", ""},
		{[]provider.Feature{provider.FeatureStream}, "exec.start", "exec.start", "", "may run on"},
		{[]provider.Feature{provider.FeatureStream, provider.FeatureProcesses}, "exec.start", "process.kill", `error {"code":-32003}`, ""},
		{[]provider.Feature{provider.FeatureStream, provider.FeatureProcesses}, "exec.start", "process.signal", "result {}", ""},
	} {
		steps := script{"exec.run": {}, "exec.start": {started}, "process.kill": {"result {}"}, "process.signal": {c.signal}}
		if c.stops == "process.signal" {
			steps[c.stops] = append(steps[c.stops], `exec.exit {"process_id":"p","exit_code":-2}`)
		}
		f := newFake(t, steps).only(c.features...)
		box := f.sandbox()
		process := start(t, box, job())
		f.await(c.starts)
		require.NoError(t, box.Signal(t.Context(), process.PID(), syscall.SIGINT))
		_, exit, err := wait(process)
		require.NoError(t, err)
		assert.Equal(t, 130, exit.Status)
		f.await(c.stops)
		assert.Contains(t, f.file("notices"), c.notice)
	}
}

func TestAPIDThatIsNoNumberCanBeSignalledLater(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"exec.start": {started}, "process.list": {`result {"processes":[{"pid":"12"},{"pid":"p"}]}`}, "process.signal": {"result {}"}})
	pid, err := operate.Background(t.Context(), f.sandbox(), job())
	require.NoError(t, err)
	later := f.sandbox()
	require.NoError(t, later.Signal(t.Context(), pid, syscall.SIGTERM))
	require.NoError(t, later.Signal(t.Context(), 12, syscall.SIGUSR1))
	assert.ErrorIs(t, later.Signal(t.Context(), pid+1, syscall.SIGTERM), wire.ErrNoProcess)
	assert.Equal(t, []string{`{"pid":"p","sandbox_id":"box","signal":15}`, `{"pid":12,"sandbox_id":"box","signal":10}`}, f.sent("process.signal"))
	assert.Empty(t, f.sent("process.kill"))
}

func TestACommandDoesNotRunOnInputThatThePluginWouldDrop(t *testing.T) {
	t.Parallel()
	for _, features := range [][]provider.Feature{{provider.FeatureExec, provider.FeatureStream}, {provider.FeatureStream}} {
		f := newFake(t, script{"exec.run": {`result {"stdout":""}`}}).only(features...)
		_, err := operate.Run(t.Context(), f.sandbox(), job(), strings.NewReader("data"))
		assertCode(t, provider.CodeUnsupported, err)
		assert.NotContains(t, f.file("calls"), "job")
	}
}

func TestACommandWaitsForSlowInput(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"exec.run": {`result {"stdout":"agentbox"}`}})
	stdin, feed := io.Pipe()
	go func() {
		for !strings.Contains(f.file("notices"), "</dev/null") && t.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		_, _ = io.WriteString(feed, "late")
		_ = feed.Close()
	}()
	_, err := operate.Run(t.Context(), f.sandbox(), job(), stdin)
	require.NoError(t, err)
	assert.Contains(t, f.file("calls"), `"stdin":"late"`)
	assert.Empty(t, f.sent("exec.start"))
}

func TestACommandDoesNotRunOnAStdinThatStaysSilent(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{})
	stdin, feed := io.Pipe()
	defer feed.Close()
	_, err := operate.Run(t.Context(), f.sandbox(), wire.Exec{Argv: []string{"job"}, Timeout: 100 * time.Millisecond}, stdin)
	assertCode(t, provider.CodeUnsupported, err)
	assert.ErrorContains(t, err, "</dev/null")
	assert.NotContains(t, f.file("calls"), "job")
}

func TestAShellGetsThePluginsTerminal(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{
		"pty.open": {`pty.output {"process_id":"p","data_b64":"JCA="}`, started}, "pty.resize": {"result {}"},
		"pty.write": {"result {}", `pty.exit {"process_id":"p"}`},
	})
	box := f.sandbox()
	process := start(t, box, wire.Exec{Terminal: &wire.Terminal{Stdin: true}})
	require.NoError(t, box.Resize(t.Context(), process.PID(), wire.Size{Cols: 100, Rows: 30}))
	require.NoError(t, box.Input(t.Context(), wire.Input{PID: process.PID()}, strings.NewReader("\x04")))
	printed, _, err := wait(process)
	require.NoError(t, err)
	assert.Equal(t, "$ ", printed)
	assert.Equal(t, []string{`{"cols":80,"rows":24,"sandbox_id":"box"}`}, f.sent("pty.open"))
	assert.Equal(t, []string{`{"data_b64":"BA==","process_id":"p","sandbox_id":"box"}`}, f.sent("pty.write"))
}

func TestAnyOtherCommandBehavesOnARawTerminal(t *testing.T) {
	t.Parallel()
	box := newFake(t, script{"exec.start": {started, output(`a\n`)}, "process.signal": {"result {}", `exec.exit {"process_id":"p","exit_code":130}`}}).sandbox()
	process := start(t, box, wire.Exec{Argv: []string{"job"}, Terminal: &wire.Terminal{Stdin: true, Stdout: true}})
	require.NoError(t, box.Input(t.Context(), wire.Input{PID: process.PID()}, strings.NewReader("\x03")))
	printed, exit, err := wait(process)
	require.NoError(t, err)
	assert.Equal(t, []any{"a\r\n", 130}, []any{printed, exit.Status})
}
