package trust

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
)

// prepare returns a file's text as Compose should get it: within the limits, and with `VERSION: 1.10` still 1.10.
func (d *Definition) prepare(path string, text []byte) ([]byte, error) {
	text, err := yamlfile.Prepare(text, func(keys []string) bool {
		if len(keys) > 2 && keys[0] == "services" {
			return len(keys) == 4 && slices.Contains([]string{"environment", "labels"}, keys[2]) ||
				len(keys) == 5 && keys[2] == "build" && keys[3] == "args"
		}
		return len(keys) > 0 && keys[0] == settings.Key
	})
	return text, d.locate(path, err)
}

// pinpoint trades an error about broken YAML, in which Compose gives the line of
// the enclosing block, for one with the line of the fault.
func (d *Definition) pinpoint(files []types.ConfigFile, failure error) error {
	for _, file := range files {
		if _, err := yamlfile.Parse(file.Content); err != nil {
			return d.locate(file.Filename, err)
		}
	}
	return failure
}

func (d *Definition) locate(path string, err error) error {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		return fmt.Errorf("%s:%d: %s; correct the YAML there", strings.TrimPrefix(path, d.project.Root+"/"), fault.Line, fault.Problem)
	}
	return err
}
