package supervised

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	idLength = 20
	// idLetters are those of rand.Text, in lower case.
	idLetters = "abcdefghijklmnopqrstuvwxyz234567"
)

// NewID makes a sandbox's id.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// IsID reports whether NewID could have made id. Only such a one is safe in a path.
func IsID(id string) bool { return len(id) == idLength && strings.Trim(id, idLetters) == "" }

// IDs lists the sandboxes that have a folder, whether or not they still run.
func IDs(st state.Dir) (ids []string) {
	entries, _ := os.ReadDir(st.Sandboxes()) // no folder, no sandboxes
	for _, entry := range entries {
		if IsID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// Folder holds all that the host keeps for one sandbox, and goes with it.
func Folder(st state.Dir, id string) string { return filepath.Join(st.Sandboxes(), id) }

// Socket is where a sandbox's supervisor listens.
func Socket(st state.Dir, id string) sandbox.Socket {
	return sandbox.Socket(filepath.Join(Folder(st, id), "socket"))
}

// Doors holds nothing but sockets. It exists if the back end could mount it.
func Doors(st state.Dir, id string) sandbox.Doors {
	return sandbox.Doors{Here: filepath.Join(Folder(st, id), "doors"), Inside: wire.ProgramDoors}
}
