// Package exchange is what the two protocols of the HTTP engine share: bounded requests, streamed replies, and cached connections.
package exchange

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxBody bounds every request but a file's content, which is streamed.
const maxBody = 4 << 20

// ErrTooLarge is the cause of the error for a body past its limit.
var ErrTooLarge = errors.New("the request is too large")

// Body reads a whole request. Only after that does the server notice a client that leaves.
func Body(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if len(body) > maxBody {
		return nil, &provider.Error{
			Code: provider.CodeConfig, Message: fmt.Sprintf("the request is larger than the limit of %d MiB", maxBody>>20),
			Suggestion: "upload the data as a file", Cause: ErrTooLarge,
		}
	}
	return body, err
}

// Parse reads JSON. Nothing at all leaves value as it is.
func Parse(data []byte, value any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	err := json.Unmarshal(data, value)
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) && mismatch.Field != "" {
		return provider.Invalid(fmt.Sprintf("the field %q cannot be this %s", mismatch.Field, mismatch.Value), "check its type and range")
	} else if err != nil {
		return provider.Invalid("the request is not the JSON that this route takes: "+err.Error(), "send one JSON object")
	}
	return nil
}

// Decode is Body and Parse.
func Decode(r *http.Request, value any) error {
	body, err := Body(r)
	if err != nil {
		return err
	}
	return Parse(body, value)
}

// Number reads a whole number from a path, a query or a header.
func Number(name, text string, byDefault, least, most int) (int, error) {
	if text == "" {
		return byDefault, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < least || number > most {
		return 0, provider.Invalid(fmt.Sprintf("%s cannot be %q", name, text), fmt.Sprintf("give a number from %d to %d", least, most))
	}
	return number, nil
}

// Required refuses a value that was left out.
func Required(name, value string) error {
	if value == "" {
		return provider.Invalid("the request has no "+name, "add it")
	}
	return nil
}

// Reply sends JSON.
func Reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	body, _ := json.Marshal(value) // only plain data
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a client that has left needs no answer
}

// SendFile streams a file of a sandbox. A failure midway breaks the connection, so that no client takes a part for the whole.
func SendFile(w http.ResponseWriter, r *http.Request, box provider.Files, file wire.FileRequest) error {
	content, err := box.ReadFile(r.Context(), file)
	if err != nil {
		return err
	}
	defer content.Close()
	// A browser that follows a signed URL must not run what the sandbox wrote.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, err := io.Copy(w, content); err != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}
