// Package standin is a model server for tests and demonstrations. It speaks enough of
// the Anthropic, Responses, Chat Completions and Gemini APIs to make a real agent run
// one shell command and then finish.
package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Reply is the model's last word in every conversation.
const Reply = "The stand-in model is done."

// Model is an http.Handler. It decides from each request's content, since agents also make side requests.
type Model struct {
	// Command is the shell command that the agent is told to run.
	Command string

	mu       sync.Mutex
	requests []Request
}

// Request is one call that an agent made.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// SetCommand changes Command while the model is served.
func (m *Model) SetCommand(command string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Command = command
}

// Requests returns the calls so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Saw reports whether any call's headers or body held text.
func (m *Model) Saw(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(r Request) bool {
		return strings.Contains(r.Body, text) || strings.Contains(fmt.Sprint(r.Header), text)
	})
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	m.requests = append(m.requests, Request{Path: r.URL.Path, Header: r.Header, Body: string(body)})
	t := turn{w: w, body: body, command: m.Command, number: len(m.requests)}
	m.mu.Unlock()

	switch path := r.URL.Path; {
	case r.Header.Get("Upgrade") != "":
		// Codex tries a WebSocket first, and takes this status as the cue to use plain HTTP.
		w.WriteHeader(http.StatusUpgradeRequired)
	case r.Method == http.MethodHead:
	case strings.HasSuffix(path, "/messages/count_tokens"):
		t.whole(object{"input_tokens": 1})
	case strings.HasSuffix(path, "/messages"):
		t.anthropic()
	case strings.HasSuffix(path, "/responses"):
		t.responses()
	case strings.HasSuffix(path, "/chat/completions"):
		t.chat()
	case strings.HasSuffix(path, ":streamGenerateContent"):
		t.event(t.gemini())
	case strings.HasSuffix(path, ":generateContent"):
		t.whole(t.gemini())
	default:
		http.NotFound(w, r)
	}
}

type object = map[string]any

// turn is one request being answered.
type turn struct {
	w       http.ResponseWriter
	body    []byte
	command string
	number  int
}

func (t turn) id(prefix string) string { return fmt.Sprintf("%s_%d", prefix, t.number) }

// has reports whether the request holds that JSON member, at any depth. Text
// inside a JSON string cannot match, because its quotes are escaped.
func (t turn) has(key, value string) bool {
	return bytes.Contains(t.body, fmt.Appendf(nil, "%q:%q", key, value))
}

// shellCall picks the shell tool among those on offer, and its arguments. It
// returns no name if the tool has run already or there is none.
func (t turn) shellCall(hasRun bool) (name string, arguments object) {
	described := object{"command": t.command, "description": "Run the command"}
	for _, tool := range []struct {
		name      string
		arguments object
	}{
		{"Bash", described},
		{"bash", described},
		{"run_shell_command", described},
		{"exec_command", object{"cmd": t.command}},
		{"shell_command", object{"command": t.command}},
	} {
		if !hasRun && t.has("name", tool.name) {
			return tool.name, tool.arguments
		}
	}
	return "", nil
}

func (t turn) whole(value object) {
	t.w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(t.w, encode(value))
}

// event sends one server-sent event, named after its type if it has one.
func (t turn) event(value object) {
	t.w.Header().Set("Content-Type", "text/event-stream")
	if name, named := value["type"]; named {
		_, _ = fmt.Fprintf(t.w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(t.w, "data: %s\n\n", encode(value))
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // the values are this package's own literals
	}
	return string(text)
}
