package supervisor

import (
	"os"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// timeZone copies the host's zone. Each session also brings its name, if it has one.
func timeZone(*supervisor) (concern, error) {
	const path = "/etc/localtime"
	var c concern
	if zone, err := os.ReadFile(path); err == nil { // without the file, the host is on UTC too
		c.files = []wire.File{{Path: path, Data: zone}}
	}
	return c, nil
}
