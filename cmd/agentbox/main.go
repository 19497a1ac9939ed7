// Command agentbox runs AI coding agents in a Docker sandbox.
package main

import (
	"os"

	"github.com/agentbox-cli/agentbox/internal/cli"
	_ "github.com/agentbox-cli/agentbox/internal/client/quickrun" // answers `run` before main starts
)

func main() { os.Exit(cli.Main()) }
