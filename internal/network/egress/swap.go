package egress

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
)

// authenticationHeaders are the only places where a placeholder becomes the value.
// Anywhere else, the sandbox could have the server store or repeat it.
var authenticationHeaders = []string{
	"Authorization", "X-Api-Key", "Api-Key", "Apikey", "X-Goog-Api-Key", "X-Auth-Token", "X-Api-Token",
	"X-Access-Token", "Private-Token", "X-Vault-Token", "X-Subscription-Token", "Ocp-Apim-Subscription-Key",
}

// swap is a text that a request revealed, and what the sandbox had in its place.
type swap struct{ revealed, original string }

// swaps lists what one request revealed.
type swaps []swap

// reveal puts the secrets' values in place of their placeholders.
func reveal(ctx context.Context, header http.Header, secrets []secret) (made swaps, err error) {
	for _, name := range authenticationHeaders {
		// Only the first of a name, which bounds the work that one request can cause.
		if values := header[name]; len(values) > 0 {
			if values[0], err = made.revealHeader(ctx, values[0], secrets); err != nil {
				return nil, err
			}
		}
	}
	// The response will be searched, so it must come in an encoding that the gateway reads.
	if len(made) > 0 && strings.Contains(header.Get("Accept-Encoding"), "gzip") {
		header.Set("Accept-Encoding", "gzip")
	} else if len(made) > 0 {
		header.Set("Accept-Encoding", "identity")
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
	*s = append(*s, swap{revealed, encoded})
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
		*s = append(*s, swap{value, secret.placeholder})
	}
	return text, nil
}
