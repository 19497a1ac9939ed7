package engine

import (
	"fmt"
	"os"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/filters"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// The labels on what agentbox creates.
const (
	LabelProject = "agentbox.project"
	LabelPath    = "agentbox.path"
	LabelRole    = "agentbox.role"
	// LabelSandbox holds the id of a program's sandbox.
	LabelSandbox = "agentbox.sandbox"
)

// The values of LabelRole. A project's sandbox has none, and neither has a volume that the user declared.
const (
	// These are volumes. Presets name RoleCache.
	RoleMask  = "mask"
	RoleCache = "cache"
	roleGuest = "guest"

	// These exist for a project's services.
	RoleService = "service"
	RoleRelay   = "relay"
	RoleHub     = "hub"
	RolePlug    = "plug"

	roleThrowaway = "throwaway"
)

// The labels of a container that runs one short command, and belongs to no project.
const (
	labelOwner   = "agentbox.owner"
	labelCreator = "agentbox.pid"
)

// owner tells one user's agentbox from the others on an engine.
func owner() string {
	st, _ := state.Locate() // no command gets this far without it
	return fmt.Sprintf("%d:%s", os.Getuid(), st)
}

func throwawayLabels() map[string]string {
	return map[string]string{LabelRole: roleThrowaway, labelOwner: owner(), labelCreator: strconv.Itoa(os.Getpid())}
}

func withRole(projectID, role string) filters.Args {
	return filters.NewArgs(filters.Arg("label", LabelProject+"="+projectID), filters.Arg("label", LabelRole+"="+role))
}

func composeLabels(project *types.Project, service, oneOff string) types.Labels {
	return types.Labels{
		api.ProjectLabel:    project.Name,
		api.ServiceLabel:    service,
		api.VersionLabel:    api.ComposeVersion,
		api.WorkingDirLabel: project.WorkingDir,
		api.OneoffLabel:     oneOff,
	}
}
