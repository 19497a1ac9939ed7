package provider

import (
	"errors"
	"fmt"
	"slices"
)

// Feature is something that a provider may support.
type Feature string

// The features that agentbox has calls for.
const (
	FeatureLifecycle     Feature = "sandbox.lifecycle"
	FeatureTimeout       Feature = "sandbox.timeout"
	FeaturePause         Feature = "sandbox.pause"
	FeatureExec          Feature = "exec.run"
	FeatureStream        Feature = "exec.stream"
	FeatureProcesses     Feature = "process.manage"
	FeatureTerminal      Feature = "pty"
	FeatureFiles         Feature = "files.rw"
	FeatureWatch         Feature = "files.watch"
	FeatureTransfer      Feature = "files.transfer"
	FeaturePortURL       Feature = "ports.url"
	FeatureCode          Feature = "code.interpret"
	FeatureTemplates     Feature = "templates.read"
	FeatureTemplateBuild Feature = "templates.build"
)

// Features lists those that a provider may declare. Plugins written for abx can name some that agentbox never calls.
func Features() []Feature {
	return []Feature{
		FeatureLifecycle, FeatureTimeout, FeaturePause, FeatureExec, FeatureStream, FeatureProcesses, FeatureTerminal,
		FeatureFiles, FeatureWatch, FeatureTransfer, FeaturePortURL, FeatureCode, FeatureTemplates, FeatureTemplateBuild,
		"templates.deploy", "ports.domain", "storage.mount", "network.vpc", "sessions",
	}
}

// Known reports whether Features has it.
func (f Feature) Known() bool { return slices.Contains(Features(), f) }

// Unsupported is the error for a feature, or a part of one, that a provider lacks.
func Unsupported[Name Feature | string](what Name) *Error {
	return &Error{
		Code: CodeUnsupported, Message: fmt.Sprintf("%s is unsupported by this provider", what),
		Suggestion: "use another one; `agentbox provider info ID` lists a provider's features", Cause: errors.ErrUnsupported,
	}
}

// NoStdin is the error for input that a provider has no way to give to a command.
func NoStdin() *Error {
	return Unsupported("a command's stdin").Instead("upload the input as a file, or add </dev/null if it is not meant for the command")
}
