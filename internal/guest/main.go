//go:build linux

package guest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// modes are the other jobs of the guest's binary, by their first argument.
var modes = map[string]func(args []string) error{
	// In a sandbox.
	jobMode:               runJob,
	wire.LastingMode:      serveLasting,
	wire.BridgeMode:       bridge,
	wire.SurroundingsMode: printSurroundings,

	// In a helper container beside one.
	wire.RemountMode: remount,
	wire.WitnessMode: witness,
	wire.RelayMode:   relay,
	wire.SealMode:    seal,
	wire.HubMode:     holding(makeBridge),
	wire.PlugMode:    holding(plugIn),
}

// Main picks a job from the name and arguments that the binary was started with.
func Main(args []string) int {
	var err error
	switch name := filepath.Base(args[0]); {
	case name == openerName:
		err = openURL(args[1:])
	case name != filepath.Base(wire.GuestPath):
		err = launch(name, args[1:])
	case len(args) > 1 && modes[args[1]] != nil:
		err = modes[args[1]](args[2:])
	default:
		err = serve()
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "agentbox:", err)
	if remote := (&wire.RemoteError{}); errors.As(err, &remote) && remote.Status != 0 {
		return remote.Status
	}
	return 1
}
