//go:build linux

package guest

import (
	"net"
	"strconv"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const reachTimeout = 30 * time.Second

// relay dials services for the supervisor until the channel ends. It runs no process and listens on no port.
func relay([]string) error {
	conn, err := newStdioConn()
	if err != nil {
		return err
	}
	wire.NewLink(conn, wire.Callee, wire.MaxFrame).Serve(wire.Handlers{wire.OpReach: wire.Streaming(reach)})
	return nil
}

func reach(stream *wire.Stream, target wire.Dial) error {
	conn, err := net.DialTimeout("tcp4", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))), reachTimeout)
	if err != nil {
		return err
	}
	return join(stream, conn)
}
