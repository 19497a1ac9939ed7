package opensandbox

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

//go:embed run.bash
var runScript string

// digits is the length of the number after a mark.
const digits = 10

func isTyped(request wire.Exec) bool { return request.Terminal != nil && request.Terminal.Stdin }

// scriptFor is run.bash with one command's settings.
func scriptFor(request wire.Exec, mark string) string {
	argv := []string(request.Argv)
	if len(argv) == 0 {
		argv = []string{"bash", "-l"}
	} else if strings.Contains(argv[0], "=") { // env would take it for a variable
		argv = append([]string{"sh", "-c", `exec "$0" "$@"`}, argv...)
	}
	dir, inHome := string(request.Dir), false
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir, inHome = dir[1:], true
	} else if !strings.HasPrefix(dir, "/") {
		dir = "./" + dir
	}
	flag := map[bool]string{true: "yes"}
	settings := fmt.Sprintf("_ab_mark=%s _ab_dir=%s _ab_home=%s _ab_terminal=%s _ab_timeout=%s\n",
		shellwords.Join(mark), shellwords.Join(dir), flag[inHome], flag[isTyped(request)], strconv.FormatFloat(request.Timeout.Seconds(), 'f', -1, 64))
	return settings + "set -- " + shellwords.Join(slices.Concat([]string(request.Env), argv)...) + "\n" + runScript
}

// marked takes one output of run.bash apart, however it was cut into pieces.
type marked struct {
	mark []byte
	held []byte
}

// next returns what is surely output, up to a mark if there is one. What follows that waits for the next call.
func (m *marked) next(piece []byte) (output []byte, number int, found bool) {
	data := append(m.held, piece...) //nolint:gocritic // held is replaced below
	at := bytes.Index(data, m.mark)
	if end := at + len(m.mark) + digits; at >= 0 && end <= len(data) {
		number, err := strconv.Atoi(string(data[end-digits : end]))
		if err != nil {
			number = -1
		}
		m.held = slices.Clone(data[end:])
		return data[:at], number, true
	}
	if at < 0 {
		// A mark's first byte does not come again in it.
		if at = bytes.LastIndexByte(data, m.mark[0]); at < 0 || !bytes.HasPrefix(m.mark, data[at:]) {
			at = len(data)
		}
	}
	m.held = slices.Clone(data[at:])
	return data[:at], 0, false
}
