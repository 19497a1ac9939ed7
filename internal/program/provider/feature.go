package provider

// Feature is something that a sandbox may support.
type Feature string

// The features.
const (
	FeatureLifecycle Feature = "sandbox.lifecycle"
	FeatureTimeout   Feature = "sandbox.timeout"
	FeaturePause     Feature = "sandbox.pause"
	FeatureExec      Feature = "exec.run"
	FeatureStream    Feature = "exec.stream"
	FeatureProcesses Feature = "process.manage"
	FeatureTerminal  Feature = "pty"
	FeatureFiles     Feature = "files.rw"
	FeatureWatch     Feature = "files.watch"
	FeatureTransfer  Feature = "files.transfer"
	FeaturePortURL   Feature = "ports.url"
	FeatureCode      Feature = "code.interpret"
)
