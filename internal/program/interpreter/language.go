package interpreter

import (
	"cmp"
	_ "embed" // for the kernels
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

var (
	//go:embed kernel.py
	pythonKernel string
	//go:embed kernel.js
	nodeKernel string
)

const (
	python = "python"
	// withRequire lets a module, which has import and await, use require too.
	withRequire = `data:text/javascript,import{createRequire}from"node:module";globalThis.require=createRequire(process.cwd()+"/")`
	// typeScript needs tsx, since the Node.js of the base image cannot strip types. The file lies where its imports do.
	typeScript = `file=.code-$$.mts; cat >$file && npx --yes --prefer-offline --no-update-notifier tsx@4 $file; status=$?; rm -f $file; exit $status`
)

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
		return language{name: "javascript", script: []string{"node", "--import", withRequire, "--input-type=module", "-"}, kernel: []string{"node", "-e", nodeKernel}}, nil
	case "typescript", "ts":
		return language{name: "typescript", script: operate.Shell(typeScript)}, nil
	case "shell", "bash", "sh":
		return language{name: "shell"}, nil
	case "r":
		return language{name: "r", script: []string{"Rscript", "-"}}, nil
	}
	return language{}, provider.Invalid(fmt.Sprintf("%q is not a known language", name), "use python, javascript, typescript, shell or r")
}
