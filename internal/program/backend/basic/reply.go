package basic

import (
	"net/url"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// KilledStatus is the exit status of a command that SIGKILL ended.
const KilledStatus = 128 + 9

// IsID reports whether a service's id is safe in a URL's path, and in a host name.
func IsID(id string) bool {
	return id != "" && len(id) <= 128 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

// IsWebAddress reports whether a service's text is an http or https URL that is safe to print.
func IsWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https") && ui.OneLine(text) == text
}
