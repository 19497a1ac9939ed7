package interpreter

import (
	"cmp"
	_ "embed" // for the kernels
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/provider"
)

var (
	//go:embed kernel.py
	pythonKernel string
	//go:embed kernel.js
	nodeKernel string
)

const python = "python"

type language struct {
	name string
	// script runs the code on its stdin once.
	script []string
	// kernel is the process behind a context.
	kernel []string
}

func findLanguage(name string) (language, error) {
	switch strings.ToLower(cmp.Or(name, python)) {
	case python, "python3", "py":
		return language{name: python, kernel: []string{"python3", "-u", "-c", pythonKernel}}, nil
	case "javascript", "js", "node":
		return language{name: "javascript", script: []string{"node", "-"}, kernel: []string{"node", "-e", nodeKernel}}, nil
	case "typescript", "ts":
		return language{name: "typescript", script: []string{"node", "--no-warnings", "--input-type=module-typescript", "-"}}, nil
	case "shell", "bash", "sh":
		return language{name: "shell"}, nil
	case "r":
		return language{name: "r", script: []string{"Rscript", "-"}}, nil
	}
	return language{}, provider.Invalid(fmt.Sprintf("%q is not a known language", name), "use python, javascript, typescript, shell or r")
}
