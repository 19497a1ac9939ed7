package native

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

// connection is a client's choice of back end.
type connection struct {
	Provider string
	Options  map[string]json.RawMessage `json:"provider_options"`
	APIKey   string                     `json:"api_key"`
	APIURL   string                     `json:"api_url"`
	Domain   string
}

func chosenBy(r *http.Request) (providers.Choice, error) {
	var chosen connection
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(r.Header.Get("X-Abx-Connection"), "="))
	if err != nil || exchange.Parse(data, &chosen) != nil {
		return providers.Choice{}, provider.Invalid("X-Abx-Connection is not JSON in base64url", "correct it, or leave it out")
	}
	return chosen.choice(), nil
}

func (c connection) choice() providers.Choice {
	options := provider.Options{}
	for key, raw := range c.Options {
		text := ""
		if json.Unmarshal(raw, &text) != nil { // a number, or true or false
			text = string(raw)
		}
		options[key] = text
	}
	// abx's SDKs send these three to any engine, so they count only for the provider that the client names beside them.
	for _, definition := range providers.BuiltIn() {
		for key, value := range map[string]string{"api_key": c.APIKey, "base_url": c.APIURL, "domain": c.Domain} {
			if _, err := providers.FindField(definition, key); definition.ID == c.Provider && value != "" && err == nil {
				options[key] = value
			}
		}
	}
	return providers.Choice{ID: c.Provider, Options: options, OverHTTP: true}
}
