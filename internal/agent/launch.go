package agent

import (
	"io"
	"path"

	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Launch says how to start an agent, from the flags and the version that are current now.
// The request is untrusted. That version is kept from pruning until hold is closed.
func (c Catalog) Launch(st state.Dir, request wire.LaunchRequest) (launch wire.Launch, hold io.Closer, err error) {
	definition, err := c.Get(request.Agent)
	if err != nil {
		return launch, nil, err
	}
	flags, err := ReadFlags(st)
	if err != nil {
		return launch, nil, err
	}
	version, hold, err := store.New(st).HoldCurrent(definition.Name)
	if err != nil {
		return launch, nil, err
	}
	launch = wire.Launch{Path: path.Join(wire.BinPath, version.Executable), Args: flags.For(definition.Name)}
	if definition.Interpreter != "" {
		launch.Path, launch.Args = definition.Interpreter, append([]string{launch.Path}, launch.Args...)
	}
	for _, name := range sortedKeys(definition.Env) {
		if _, set := lookup(request.Env, name); !set {
			launch.Env = append(launch.Env, name+"="+definition.Env[name])
		}
	}
	for _, file := range sortedKeys(definition.Files) {
		launch.Files = append(launch.Files, wire.File{Path: file, Data: definition.Files[file].Render(request.Env)})
	}
	return launch, hold, nil
}
