package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ProgramSandboxes lists the ids of the programs' sandboxes that have left anything in the user's state.
func (p *Project) ProgramSandboxes() (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(p.Home, ".agentbox", "sandboxes"))
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, strings.TrimSuffix(entry.Name(), ".ended"))
		}
	}
	return ids
}

// killProgramSandboxes removes their containers. Their supervisors then end by themselves.
func (p *Project) killProgramSandboxes() {
	for _, id := range p.ProgramSandboxes() {
		remove := exec.Command("docker", "rm", "--force", "agentbox-"+id)
		remove.Env = p.env
		_ = remove.Run() // it may have ended
	}
}
