package main

import (
	"bufio"
	"errors"
	"io"
	"os/exec"

	"github.com/creack/pty"
)

// echoScript answers each key from a program, as an agent does, and not from the terminal's own echo. It ends at a q.
const echoScript = `stty raw -echo; printf @; while read -rn1 key && [[ $key != q ]]; do printf %s "$key"; done`

// typist runs a command on a terminal. key types one key and waits for its echo.
func typist(cmd *exec.Cmd) (key, quit step, err error) {
	terminal, err := pty.Start(cmd)
	if err != nil {
		return nil, nil, err
	}
	screen := bufio.NewReader(terminal)
	send := func(text string) step {
		return func() error {
			_, err := io.WriteString(terminal, text)
			return err
		}
	}
	await := func(mark byte) step {
		return func() error {
			_, err := screen.ReadBytes(mark)
			return err
		}
	}
	return steps(send("#"), await('#')), steps(send("q"), cmd.Wait, terminal.Close), await('@')()
}

func (w *workspace) measureEcho() (err error) {
	var keys []step
	for _, cmd := range []*exec.Cmd{
		w.command(w.binaryCopy(), "run", "--", "bash", "-c", echoScript),
		w.command("docker", "exec", "-it", w.twinName(), "bash", "-c", echoScript),
	} {
		key, quit, startErr := typist(cmd)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, quit()) }()
		keys = append(keys, key)
	}
	return w.race(versus("A key's echo", keys[0], "`docker exec -it`", keys[1]).times(w.rounds))()
}
