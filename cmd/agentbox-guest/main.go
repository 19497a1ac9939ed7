//go:build linux

// Command agentbox-guest is the first process of every sandbox, and the launcher of its agents.
package main

import (
	"os"

	"github.com/agentbox-cli/agentbox/internal/guest"
)

func main() { os.Exit(guest.Main(os.Args)) }
