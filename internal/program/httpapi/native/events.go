package native

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
)

// events is a reply of server-sent events.
type events struct{ stream *exchange.Stream }

func newEvents(w http.ResponseWriter) events {
	return events{exchange.NewStream(w, "text/event-stream", []byte(": ping\n\n"))}
}

func dataLine(value any) []byte {
	data, _ := json.Marshal(value) // only strings and numbers
	return fmt.Appendf(nil, "data: %s\n\n", data)
}

func (e events) send(item object) error {
	item["timestamp"] = time.Now().UTC()
	return e.stream.Send(dataLine(item))
}

// end returns what a route does once it has answered.
func (e events) end(err error) (any, error) {
	name, body := "end", object{}
	if err != nil {
		name = "error"
		_, body = explain(err)
	}
	e.stream.End(append([]byte("event: "+name+"\n"), dataLine(body)...))
	return nil, nil
}

// text turns output into strings, and holds back a character that a chunk cuts in two.
type text struct {
	send func(string) error
	held []byte
}

func (t *text) Write(data []byte) (int, error) {
	t.held = append(t.held, data...)
	whole := len(t.held)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(t.held[i:]) {
			whole = i
		}
	}
	return len(data), t.release(whole)
}

func (t *text) flush() error { return t.release(len(t.held)) }

func (t *text) release(count int) error {
	if count == 0 {
		return nil
	}
	released := string(t.held[:count])
	t.held = append(t.held[:0], t.held[count:]...)
	return t.send(released)
}
