package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/network/ports"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// hostPortsFile takes the chosen ports where the user's template for local.yml has no place for them.
const hostPortsFile = "host-ports.yml"

// offerHostPorts offers the ports that the project's own Compose file publishes. Each opens the boundary, so only a tick adds it.
func (w Workflow) offerHostPorts(ctx context.Context, p project.Project, files scaffold.Files, ask bool) error {
	var choices []huh.Option[string]
	var labels, ticked []string
	for _, published := range ports.PublishedIn(p.Root) {
		label := fmt.Sprintf("%d (%.40s)", published.Port, ui.OneLine(published.Service))
		choices, labels = append(choices, huh.NewOption(label, fmt.Sprint(published.Port))), append(labels, label)
	}
	if len(choices) == 0 {
		return nil
	}
	if !ask {
		w.say("Your Compose file publishes %s. A sandbox reaches only those that you list under host_ports in local.yml.", list(labels))
		return nil
	}
	err := w.ask(ctx, tickList("Your Compose file publishes these ports. Which may the sandbox reach?",
		"Leave out those that you will serve from inside it.", choices, &ticked))
	if err == nil && len(ticked) > 0 {
		addHostPorts(files, ticked)
	}
	return err
}

func addHostPorts(files scaffold.Files, numbers []string) {
	const example = "    # host_ports: ["
	setting := "    host_ports: [" + strings.Join(numbers, ", ") + "]"
	local := string(textfile.Decode(files[project.LocalFile].Data))
	lines := strings.Split(local, "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, example) })
	if at < 0 || strings.Count(local, "host_ports:") > 1 || !slices.Contains(lines[:at], "  network:") {
		files[hostPortsFile] = project.File{Data: []byte("x-agentbox:\n  network:\n" + setting + "\n")}
		return
	}
	lines[at] = setting + "   # this machine's loopback ports, at the same address inside"
	files[project.LocalFile] = project.File{Data: []byte(strings.Join(lines, "\n"))}
}
