package provider

// Feature is something that a provider may support. The names are those of plugin manifests.
type Feature string

// The features.
const (
	FeatureLifecycle      Feature = "sandbox.lifecycle"
	FeatureTimeout        Feature = "sandbox.timeout"
	FeaturePause          Feature = "sandbox.pause"
	FeatureExec           Feature = "exec.run"
	FeatureStream         Feature = "exec.stream"
	FeatureProcesses      Feature = "process.manage"
	FeatureTerminal       Feature = "pty"
	FeatureFiles          Feature = "files.rw"
	FeatureWatch          Feature = "files.watch"
	FeatureTransfer       Feature = "files.transfer"
	FeatureCode           Feature = "code.interpret"
	FeatureReadTemplates  Feature = "templates.read"
	FeatureBuildTemplates Feature = "templates.build"
	FeaturePortURL        Feature = "ports.url"
)
