package epp

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

func FuzzAnyLineIsTakenOrRefusedInPlainWords(f *testing.F) {
	f.Add([]byte(`{"method":"exec.output","params":{"process_id":1,"data":"YQ=="}}` + "\n" + `{"id":1,"result":{"process_id":1}}`))
	f.Add([]byte(`{"method":"log","params":{"message":"\u001b[2J"}}` + "\n" + `{"id":1,"error":{"code":-32601,"message":"a"}}` + "\nlog"))
	f.Fuzz(func(t *testing.T, printed []byte) {
		plain := func(text string) { assert.Equal(t, ui.Printable(text), text) }
		call := &request{reply: make(chan message, 1)}
		c := &conn{log: plain, pending: map[int64]*request{1: call}, streams: map[text]*stream{}}
		for line := range bytes.Lines(printed) {
			if err := c.receive(bytes.TrimSpace(line)); err != nil {
				plain(err.Error())
				return
			}
		}
		assert.Equal(t, 1, len(call.reply)+len(c.pending))
	})
}
