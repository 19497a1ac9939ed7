//go:build linux

package guest

import (
	"encoding/json"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// ownPortFile names the port to which outbound connections are redirected.
const ownPortFile = "/dev/agentbox-port"

// printSurroundings tells what no file shows, for images that have neither env nor df.
func printSurroundings([]string) error {
	var disk unix.Statfs_t
	if err := unix.Statfs("/", &disk); err != nil {
		return err
	}
	text, _ := os.ReadFile(ownPortFile) // a container with a network has none
	port, _ := strconv.ParseUint(string(text), 10, 16)
	block := uint64(disk.Bsize)
	return json.NewEncoder(os.Stdout).Encode(wire.Surroundings{
		Env: os.Environ(), Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), OwnPort: uint16(port),
		DiskTotal: disk.Blocks * block, DiskUsed: (disk.Blocks - disk.Bfree) * block,
	})
}
