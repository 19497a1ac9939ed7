package e2b

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/interpreter"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// runCode answers at once, since the SDKs allow more time for the body than for the headers. They leave at their timeout, which stops the code.
func runCode(c call) error {
	var in struct {
		Code, Language string
		ContextID      string            `json:"context_id"`
		Env            map[string]string `json:"env_vars"`
	}
	if err := exchange.Decode(c.Request, &in); err != nil {
		return err
	}
	contexts, err := interpreter.List(c.Context(), c.box)
	if err != nil {
		return err
	}
	if in.ContextID != "" && !slices.ContainsFunc(contexts, func(known interpreter.Context) bool { return known.ID == in.ContextID }) {
		return &provider.Error{Code: provider.CodeMissing, Message: fmt.Sprintf("there is no context %q", in.ContextID), Suggestion: "create another"}
	}
	stream := exchange.NewStream(c.w, "application/x-ndjson", asciiLines(object{"type": "keepalive"}))
	result, err := interpreter.Run(c.Context(), c.box, interpreter.Request{
		Code: in.Code, Language: in.Language, ContextID: in.ContextID, Env: in.Env, Timeout: provider.MaxTimeout,
	})
	if err != nil {
		stream.End(asciiLines(object{"type": "error", "name": "SandboxError", "value": err.Error(), "traceback": ""}))
	} else {
		stream.End(asciiLines(messagesOf(result)...))
	}
	return nil
}

func messagesOf(result interpreter.Result) (messages []object) {
	var failure object
	if result.ExitCode != 0 {
		result.Stderr, failure = splitFailure(result.Stderr, result.ExitCode)
	}
	if result.Truncated {
		result.Stderr += "\nThe output was too long, and is cut.\n"
	}
	if result.Stdout != "" {
		messages = append(messages, object{"type": "stdout", "text": result.Stdout, "timestamp": 0})
	}
	if result.Stderr != "" {
		messages = append(messages, object{"type": "stderr", "text": result.Stderr, "timestamp": 0})
	}
	if result.Text != "" {
		messages = append(messages, object{"type": "result", "text": result.Text, "is_main_result": true})
	}
	if failure != nil {
		messages = append(messages, failure)
	}
	return append(messages, object{"type": "end_of_execution"})
}

// splitFailure takes an exception's report from the end of stderr.
func splitFailure(stderr string, status int) (rest string, failure object) {
	const header = "Traceback (most recent call last):\n"
	rest, traceback := stderr, stderr
	if i := strings.LastIndex(stderr, header); i >= 0 {
		rest, traceback = stderr[:i], stderr[i:]
	}
	failure = object{"type": "error", "name": "ExitStatus", "value": fmt.Sprint(status), "traceback": traceback}
	for line := range strings.Lines(strings.TrimPrefix(traceback, header)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		if name != "" && !strings.Contains(name, " ") && (rest != stderr || strings.HasSuffix(name, "Error")) {
			failure["name"], failure["value"] = name, value
			break
		}
	}
	return rest, failure
}

// asciiLines escapes all other characters, as the JavaScript SDK decodes each network packet by itself.
func asciiLines(messages ...object) (lines []byte) {
	for _, message := range messages {
		data, _ := json.Marshal(message) // only strings and numbers
		for _, character := range string(data) + "\n" {
			if character <= unicode.MaxASCII {
				lines = append(lines, byte(character))
				continue
			}
			for _, unit := range utf16.AppendRune(nil, character) {
				lines = fmt.Appendf(lines, `\u%04x`, unit)
			}
		}
	}
	return lines
}

func contextOf(made interpreter.Context) object {
	return object{"id": made.ID, "language": made.Language, "cwd": made.Dir}
}

func createContext(c call) error {
	var in struct{ Language, Cwd string }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return err
	}
	made, err := interpreter.Create(c.Context(), c.box, in.Language, in.Cwd)
	if err == nil {
		exchange.Reply(c.w, http.StatusOK, contextOf(made))
	}
	return err
}

func listContexts(c call) error {
	contexts, err := interpreter.List(c.Context(), c.box)
	if err != nil {
		return err
	}
	shown := make([]object, len(contexts))
	for i, known := range contexts {
		shown[i] = contextOf(known)
	}
	exchange.Reply(c.w, http.StatusOK, shown)
	return nil
}

func restartContext(c call) error {
	return c.noContent(interpreter.Restart(c.Context(), c.box, c.PathValue("context")))
}

func removeContext(c call) error {
	return c.noContent(interpreter.Delete(c.Context(), c.box, c.PathValue("context")))
}
