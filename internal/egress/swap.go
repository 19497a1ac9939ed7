package egress

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	// minConcealed spares responses from the search for a dummy key such as "test".
	minConcealed = 8
	maxErrorBody = 64 << 10
)

// authenticationHeaders are the only places where a placeholder becomes the value.
// Anywhere else, the sandbox could have the server store or repeat it.
var authenticationHeaders = []string{
	"Authorization", "X-Api-Key", "Api-Key", "Apikey", "X-Goog-Api-Key", "X-Auth-Token", "X-Api-Token",
	"X-Access-Token", "Private-Token", "X-Vault-Token", "X-Subscription-Token", "Ocp-Apim-Subscription-Key",
}

// swaps lists what one request revealed, as pairs of the real text and the sandbox's.
type swaps []string

// reveal puts the secrets' values in place of their placeholders.
func reveal(ctx context.Context, header http.Header, secrets []secret) (made swaps, err error) {
	for _, name := range authenticationHeaders {
		for i, text := range header[name] {
			if header[name][i], err = made.revealHeader(ctx, text, secrets); err != nil {
				return nil, err
			}
		}
	}
	return made, nil
}

func (s *swaps) revealHeader(ctx context.Context, text string, secrets []secret) (string, error) {
	scheme, encoded, _ := strings.Cut(text, " ")
	login, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if !strings.EqualFold(scheme, "Basic") || err != nil {
		return s.revealText(ctx, text, secrets)
	}
	revealed, err := s.revealText(ctx, string(login), secrets)
	if err != nil || revealed == string(login) {
		return text, err
	}
	revealed = base64.StdEncoding.EncodeToString([]byte(revealed))
	*s = append(*s, revealed, encoded)
	return scheme + " " + revealed, nil
}

func (s *swaps) revealText(ctx context.Context, text string, secrets []secret) (string, error) {
	for _, secret := range secrets {
		if !strings.Contains(text, secret.placeholder) {
			continue
		}
		value, err := secret.value(ctx)
		if err != nil {
			return "", err
		}
		text = strings.Replace(text, secret.placeholder, value, 1)
		if len(value) >= minConcealed {
			*s = append(*s, value, secret.placeholder)
		}
	}
	return text, nil
}

// conceal takes the values out of where servers repeat them: in a header, and in the text of an error.
func (s swaps) conceal(response *http.Response) error {
	if len(s) == 0 {
		return nil
	}
	replacer := strings.NewReplacer(s...)
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = replacer.Replace(value)
		}
	}
	if response.StatusCode < http.StatusBadRequest || response.Body == http.NoBody || response.Header.Get("Content-Encoding") != "" {
		return nil
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	if err != nil {
		return err
	}
	concealed := []byte(replacer.Replace(string(start)))
	if response.ContentLength > 0 {
		response.ContentLength += int64(len(concealed) - len(start))
		response.Header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(concealed), response.Body), response.Body}
	return nil
}

// concealError covers the transport's errors, which quote a malformed response.
func (s swaps) concealError(err error) error {
	const maxText = 300
	text := strings.NewReplacer(s...).Replace(err.Error())
	return errors.New(text[:min(len(text), maxText)])
}
