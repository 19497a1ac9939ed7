package trust

import (
	"errors"
	"fmt"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
)

// pinpoint trades an error about broken YAML, in which Compose gives the line of
// the enclosing block, for one with the line of the fault.
func (d *Definition) pinpoint(files []types.ConfigFile, failure error) error {
	for _, file := range files {
		_, err := parser.ParseBytes(file.Content, 0)
		if syntax := yaml.Error(nil); errors.As(err, &syntax) {
			name := strings.TrimPrefix(file.Filename, d.project.Root+"/")
			return fmt.Errorf("%s:%d: %s; correct the YAML there", name, syntax.GetToken().Position.Line, syntax.GetMessage())
		}
	}
	return failure
}
