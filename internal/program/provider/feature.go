package provider

import "fmt"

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

// Known reports whether a provider may declare the feature. Plugins written for abx can name some that agentbox never calls.
func (f Feature) Known() bool {
	switch f {
	case FeatureLifecycle, FeatureTimeout, FeaturePause, FeatureExec, FeatureStream, FeatureProcesses, FeatureTerminal,
		FeatureFiles, FeatureWatch, FeatureTransfer, FeaturePortURL, FeatureCode, FeatureTemplates, FeatureTemplateBuild,
		"templates.deploy", "ports.domain", "storage.mount", "network.vpc", "sessions":
		return true
	}
	return false
}

// Unsupported is the error for a feature, or a part of one, that a provider lacks.
func Unsupported[Name Feature | string](what Name) *Error {
	return &Error{
		Code: CodeUnsupported, Message: fmt.Sprintf("%s is unsupported by this provider", what),
		Suggestion: "use another one; `agentbox provider info ID` lists a provider's features",
	}
}
