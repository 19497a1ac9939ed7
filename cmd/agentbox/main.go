// Command agentbox runs AI coding agents in a Docker sandbox.
package main

import (
	"os"

	"github.com/agentbox-cli/agentbox/internal/cli"
)

func main() { os.Exit(cli.Main()) }
