// Command standin lets Claude Code work with no account, for `make run`:
//
//	standin SCRIPT COMMAND...
//
// It runs COMMAND with variables that name a stand-in model on loopback, which has the agent run SCRIPT.
package main

import (
	"log"
	"net/http/httptest"
	"os"
	"os/exec"

	"github.com/agentbox-cli/agentbox/e2e/standin"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: standin SCRIPT COMMAND...")
	}
	model := httptest.NewServer(&standin.Model{Command: os.Args[1]})
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Env = append(os.Environ(), "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=stand-in")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}
