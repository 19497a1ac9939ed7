package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrNoTerminal means that a question came up with nobody to answer it.
var ErrNoTerminal = errors.New("there is no terminal to ask on")

// Confirm asks a yes-or-no question. An empty answer means byDefault, and the end of input means no.
func (s Streams) Confirm(ctx context.Context, question string, byDefault bool) (bool, error) {
	if !s.Interactive() {
		return false, ErrNoTerminal
	}
	choices := "[y/N]"
	if byDefault {
		choices = "[Y/n]"
	}
	for {
		answer, err := s.Ask(ctx, question+" "+choices+" ")
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(s.Err)
			return false, nil
		} else if err != nil {
			return false, err
		}
		switch strings.ToLower(answer) {
		case "":
			return byDefault, nil
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

// Ask shows a prompt, and returns the line typed at the terminal without the space around it.
func (s Streams) Ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(s.Err, Printable(prompt))
	line, err := Await(ctx, func() ([]byte, error) {
		// A terminal gives one line per read, so what is typed ahead stays for the next reader.
		line := make([]byte, 4096)
		n, err := s.In.Read(line)
		return line[:n], err
	})
	return strings.TrimSpace(string(line)), err
}

// AskSecret is Ask with nothing shown of what is typed. term.ReadPassword would leave the echo off after Ctrl-C.
func (s Streams) AskSecret(ctx context.Context, prompt string) (string, error) {
	fd := int(s.In.Fd())
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return "", err
	}
	hidden := *before
	hidden.Lflag &^= unix.ECHO
	if err := unix.IoctlSetTermios(fd, setTermios, &hidden); err != nil {
		return "", err
	}
	defer unix.IoctlSetTermios(fd, setTermios, before) //nolint:errcheck // fails only if the terminal is gone
	defer fmt.Fprintln(s.Err)
	return s.Ask(ctx, prompt)
}

// Await returns the result of a read, or gives up when ctx ends, as it does at Ctrl-C.
// Nothing can interrupt the read itself, so it is then left behind.
func Await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
