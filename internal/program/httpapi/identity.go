package httpapi

import (
	"fmt"
	"net"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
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
	if statefile.ReadJSON(identityFile(st), &last) != nil {
		return identity{}
	}
	return last
}

func (i identity) store(st state.Dir) error { return statefile.WriteJSON(identityFile(st), i) }

func isFree(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return err == nil && listener.Close() == nil
}
