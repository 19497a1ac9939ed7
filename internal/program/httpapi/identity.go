package httpapi

import (
	"encoding/json"
	"fmt"
	"net"
	"os"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// identity outlasts the engine, so that variables which were exported stay right.
type identity struct {
	Token string `json:"token"`
	Port  int    `json:"port"`
}

func identityFile(st state.Dir) string { return st.Path("engine.key") }

// loadIdentity returns an empty one for a file that is missing or damaged, and the engine then picks anew.
func loadIdentity(st state.Dir) (last identity) {
	if data, err := os.ReadFile(identityFile(st)); err != nil || json.Unmarshal(data, &last) != nil {
		return identity{}
	}
	return last
}

func (i identity) store(st state.Dir) error {
	data, err := json.Marshal(i)
	if err != nil {
		return err
	}
	return renameio.WriteFile(identityFile(st), data, 0o600, renameio.WithStaticPermissions(0o600))
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return err == nil && listener.Close() == nil
}
