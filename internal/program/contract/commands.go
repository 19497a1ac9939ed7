package contract

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (t *trial) script(text string, timeout time.Duration, env ...string) (operate.Result, error) {
	return operate.Run(t.ctx, t.box, wire.Exec{Argv: []string{"/bin/sh", "-c", text}, Env: env, Timeout: timeout}, nil)
}

func (t *trial) expect(text, stdout, stderr string, status int, env ...string) error {
	got, err := t.script(text, operate.DefaultExecTimeout, env...)
	return cmp.Or(err, same("stdout", string(got.Stdout), stdout), same("stderr", string(got.Stderr), stderr), same("the exit status", got.Exit.Status, status))
}

func runs(t *trial) error { return t.expect("echo hello", "hello\n", "", 0) }

func passesStatusStderrAndEnv(t *trial) error {
	return t.expect(`echo "$CONTRACT"; echo trouble >&2; exit 3`, "a b=c\n", "trouble\n", 3, "CONTRACT=a b=c")
}

// streamsInOrder pauses between lines, so that they come apart. Output after the exit would be missed.
func streamsInOrder(t *trial) error {
	return t.expect("for n in 1 2 3; do echo $n; sleep 0.05; done; echo last; exit 4", "1\n2\n3\nlast\n", "", 4)
}

func enforcesTimeout(t *trial) error {
	bounded := *t
	var cancel context.CancelFunc
	bounded.ctx, cancel = context.WithTimeout(t.ctx, 45*time.Second)
	defer cancel()
	got, err := bounded.script("sleep 60", 2*time.Second)
	switch {
	case bounded.ctx.Err() != nil:
		return errors.New("a command with a timeout of 2 seconds still ran after 45")
	case err != nil:
		return failsWith("a command past its timeout", err, provider.CodeTimeout, provider.CodeNoAnswer, provider.CodeProvider)
	case got.Exit.Status == 0 && !got.Exit.TimedOut:
		return errors.New("a command past its timeout ended with status 0")
	}
	return nil
}

func listsProcesses(t *trial) error { return second(t.box.Processes(t.ctx)) }
