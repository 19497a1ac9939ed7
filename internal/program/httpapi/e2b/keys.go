package e2b

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Keys derives every credential from the engine's token, so that all outlast a restart and none is stored.
type Keys struct {
	Token string
	// Sandboxes lists the ids that a signed URL, which names none, may be for.
	Sandboxes func() []string
}

func (k Keys) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(k.Token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:20])
}

// APIKey has the form that some versions of the SDK demand.
func (k Keys) APIKey() string { return "e2b_" + k.derive("api key") }

func (k Keys) accessToken(id string) string { return k.derive("sandbox " + id) }

// trafficToken is all that the SDKs send on the routes for code contexts.
func (k Keys) trafficToken(id string) string { return k.derive("traffic " + id) }

func refused(message, suggestion string) error {
	return &provider.Error{Code: provider.CodeAuth, Message: message, Suggestion: suggestion}
}

func (k Keys) checkAPIKey(r *http.Request) error {
	if !background.SameToken(r.Header.Get(e2bwire.HeaderAPIKey), k.APIKey()) {
		return refused("the API key is missing or wrong", "use the one that `agentbox engine env` prints")
	}
	return nil
}

// sandboxOf returns the sandbox that a request may use.
func (k Keys) sandboxOf(r *http.Request) (string, error) {
	id := r.Header.Get(e2bwire.HeaderSandboxID)
	switch {
	case background.SameToken(r.Header.Get(e2bwire.HeaderAccessToken), k.accessToken(id)),
		strings.HasPrefix(r.URL.Path, "/contexts") && background.SameToken(r.Header.Get("E2b-Traffic-Access-Token"), k.trafficToken(id)):
		return id, nil
	case r.URL.Path == "/files" && r.URL.Query().Has("signature"):
		return k.signer(r)
	}
	return "", refused("the sandbox's access token is missing or wrong", "connect to the sandbox again")
}

func (k Keys) signer(r *http.Request) (string, error) {
	query, operation := r.URL.Query(), "read"
	if r.Method == http.MethodPost {
		operation = "write"
	}
	// The signature covers the user in the query, and no other.
	r.Header.Del("Authorization")
	expiry := query.Get("signature_expiration")
	if seconds, err := strconv.ParseInt(expiry, 10, 64); expiry != "" && (err != nil || seconds < time.Now().Unix()) {
		return "", refused("the URL has expired", "make a new one")
	}
	for _, id := range k.Sandboxes() {
		parts := []string{query.Get("path"), operation, query.Get("username"), k.accessToken(id)}
		if expiry != "" {
			parts = append(parts, expiry)
		}
		sum := sha256.Sum256([]byte(strings.Join(parts, ":")))
		if background.SameToken(query.Get("signature"), "v1_"+base64.RawStdEncoding.EncodeToString(sum[:])) {
			return id, nil
		}
	}
	return "", refused("the URL's signature is not that of a live sandbox", "make a new one")
}
