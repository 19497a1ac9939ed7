package ui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// ExitStatus is an error that only sets the exit status, because the cause has been shown already.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// UsageError marks a mistake on the command line.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// Report shows a command's error and returns the status to exit with.
func (s Streams) Report(err error) int {
	var status ExitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case errors.Is(err, context.Canceled):
		return 130
	}
	if s.Notice("%v", err); strings.Contains(err.Error(), syscall.ENOSPC.Error()) { // as text, since it may be the engine's
		s.Notice("that disk is full; free some room, and run the command again")
	}
	if errors.As(err, &UsageError{}) {
		return 2
	}
	return 1
}
