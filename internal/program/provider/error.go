package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Code identifies a kind of failure to programs.
type Code string

// The codes. The first digit is the area.
const (
	CodeUnknown     Code = "E0000"
	CodeAuthOther   Code = "E1000"
	CodeAuth        Code = "E1001"
	CodeExpired     Code = "E1002"
	CodeCredentials Code = "E1003"
	CodeCreate      Code = "E2000"
	CodeNoTemplate  Code = "E2001"
	CodeQuota       Code = "E2002"
	CodeRegion      Code = "E2003"
	CodeBadTemplate Code = "E2004"
	CodeAuthor      Code = "E2005"
	CodeNoSandbox   Code = "E2009"
	CodeExec        Code = "E3000"
	CodeTimeout     Code = "E3001"
	CodeNoCommand   Code = "E3005"
	CodeFile        Code = "E4000"
	CodeNoFile      Code = "E4001"
	CodePermission  Code = "E4002"
	CodeNetwork     Code = "E5000"
	CodeConnection  Code = "E5001"
	CodeBuild       Code = "E7010"
	CodeSlowBuild   Code = "E7011"
	CodePush        Code = "E7021"
	CodeProvider    Code = "E8000"
	CodeNoProvider  Code = "E8001"
	CodeConfig      Code = "E8002"
	CodeConflict    Code = "E8003"
	CodeUnsupported Code = "E8004"
	CodeMissing     Code = "E8005"
	CodeInstall     Code = "E8010"
	CodeIntegrity   Code = "E8011"
	CodeTrust       Code = "E8012"
	CodeVersion     Code = "E8013"
	CodeManifest    Code = "E8014"
	CodeProtocol    Code = "E8020"
	CodeProcess     Code = "E8021"
	CodeNoAnswer    Code = "E8022"
	CodeMismatch    Code = "E8030"
)

// Class is what several codes have in common. Its number is the status with which a command reports them.
type Class int

// The classes.
const (
	ClassOther Class = iota + 1
	ClassInvalid
	ClassAuth
	ClassNotFound
	ClassTimeout
	ClassQuota
)

// Class sorts the code.
func (c Code) Class() Class {
	switch c {
	case CodeConfig, CodeNoCommand, CodeTrust, CodeMismatch:
		return ClassInvalid
	case CodeAuthOther, CodeAuth, CodeExpired, CodeCredentials:
		return ClassAuth
	case CodeNoTemplate, CodeNoSandbox, CodeNoFile, CodeNoProvider, CodeMissing:
		return ClassNotFound
	case CodeTimeout, CodeSlowBuild, CodeNoAnswer:
		return ClassTimeout
	case CodeQuota:
		return ClassQuota
	}
	return ClassOther
}

// ExitStatus is the status with which a command reports the code.
func (c Code) ExitStatus() int { return int(c.Class()) }

// Error is a failure with a code and a next step.
type Error struct {
	Code       Code   `json:"code"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion"`
	Cause      error  `json:"-"`
}

func (e *Error) Error() string { return strings.TrimSuffix(e.Message+"; "+e.Suggestion, "; ") }
func (e *Error) Unwrap() error { return e.Cause }

// NoSandbox is the error for an id that is unknown or has ended.
func NoSandbox(id string) *Error {
	return &Error{Code: CodeNoSandbox, Message: fmt.Sprintf("there is no sandbox %q", id), Suggestion: "it may have timed out; `agentbox sandbox list` shows the live ones"}
}

// PausedSandbox is the error for a call that needs a running one.
func PausedSandbox(id string) *Error {
	return &Error{Code: CodeConflict, Message: fmt.Sprintf("sandbox %s is paused", id), Suggestion: "resume it with `agentbox sandbox resume " + id + "`", Cause: wire.ErrPaused}
}

// Classify gives any error a code. Messages end in "; next step", which becomes the suggestion. There may be none.
func Classify(err error) *Error {
	var known *Error
	if errors.As(err, &known) {
		return known
	}
	classified := &Error{Code: CodeUnknown, Message: err.Error(), Cause: err}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		classified.Code, classified.Suggestion = CodeNoFile, "check the path"
	case errors.Is(err, fs.ErrPermission):
		classified.Code, classified.Suggestion = CodePermission, "check its permissions, or use another path"
	case errors.Is(err, fs.ErrExist):
		classified.Code, classified.Suggestion = CodeFile, "choose another name, or remove what is there"
	case errors.Is(err, syscall.EISDIR), errors.Is(err, syscall.ENOTDIR), errors.Is(err, wire.ErrNotRegular):
		classified.Code, classified.Suggestion = CodeFile, "check the path"
	case errors.Is(err, syscall.ENOSPC):
		classified.Code, classified.Suggestion = CodeFile, "free some space on the disk"
	case errors.Is(err, errors.ErrUnsupported):
		classified.Code = CodeUnsupported
	case errors.Is(err, wire.ErrNoUser):
		classified.Code = CodeConfig
	case errors.Is(err, wire.ErrNoProcess):
		classified.Code, classified.Suggestion = CodeMissing, "list the sandbox's processes"
	case errors.Is(err, context.DeadlineExceeded):
		classified.Code, classified.Suggestion = CodeTimeout, "allow more time"
	}
	if message, next, found := strings.Cut(classified.Message, "; "); found {
		classified.Message, classified.Suggestion = message, next
	}
	return classified
}

// Is reports whether err is a failure with one of the codes.
func Is(err error, codes ...Code) bool {
	return err != nil && slices.Contains(codes, Classify(err).Code)
}

// Unless takes a failure with that code for success.
func Unless(code Code, err error) error {
	if Is(err, code) {
		return nil
	}
	return err
}

// Instead replaces the next step.
func (e *Error) Instead(suggestion string) *Error {
	e.Suggestion = suggestion
	return e
}

// WithCode gives a code to an error that has none of its own.
func WithCode(code Code, err error) error {
	if err == nil || errors.As(err, new(*Error)) {
		return err
	}
	coded := Classify(err)
	coded.Code = code
	return coded
}
