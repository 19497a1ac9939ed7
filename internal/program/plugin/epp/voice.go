package epp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	// quoted is how many characters of a plugin's text a message shows.
	quoted = 500
	// shortestSecret is the length below which blanking would hide ordinary words.
	shortestSecret = 4
)

// voice words the messages about one plugin, and makes its text fit to show in them.
type voice struct {
	id      string
	secrets []string
}

// spellings adds the forms that a secret takes in JSON and in cleaned text.
func spellings(secrets provider.Secrets) (all []string) {
	for _, secret := range secrets {
		encoded, _ := json.Marshal(secret) // a string always encodes
		for _, inQuotes := range []string{string(encoded), strconv.Quote(secret), strconv.QuoteToASCII(secret)} {
			all = append(all, plain(inQuotes[1:len(inQuotes)-1]))
		}
		all = append(all, plain(secret))
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(secret string) bool { return len(secret) < shortestSecret })
}

// plain is one line with no escape sequence and no control character.
func plain(raw string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, ansi.Strip(strings.ToValidUTF8(raw, "")))
	return strings.Join(strings.Fields(visible), " ")
}

// clean comes before any shortening. The text may itself have been cut, so a part of a secret at either end is blanked too.
func (v voice) clean(raw string) []rune {
	text := plain(raw)
	masked := []byte(text)
	hide := func(from, length int) { clear(masked[from : from+length]) }
	for _, secret := range v.secrets {
		for from := 0; ; from++ {
			found := strings.Index(text[from:], secret)
			if found < 0 {
				break
			}
			from += found
			hide(from, len(secret))
		}
		for length := shortestSecret; length < len(secret); length++ {
			if strings.HasPrefix(text, secret[len(secret)-length:]) {
				hide(0, length)
			}
			if strings.HasSuffix(text, secret[:length]) {
				hide(len(text)-length, length)
			}
		}
	}
	masked = slices.CompactFunc(masked, func(a, b byte) bool { return a == 0 && b == 0 })
	return bytes.Runes(bytes.ReplaceAll(masked, []byte{0}, []byte("***")))
}

// quote is the start of a plugin's text.
func (v voice) quote(raw string) string {
	text := v.clean(raw[:min(len(raw), keptStderr)])
	return string(text[:min(len(text), quoted)])
}

// quoteEnd is the end of a plugin's text.
func (v voice) quoteEnd(raw string) string {
	text := v.clean(raw)
	return string(text[max(0, len(text)-quoted):])
}

func (v voice) fault(code provider.Code, problem, suggestion string) *provider.Error {
	return &provider.Error{Code: code, Message: "the plugin " + v.id + " " + problem, Suggestion: suggestion}
}

func (v voice) violation(problem string) *provider.Error {
	return v.fault(provider.CodeProtocol, problem, "update the plugin, or tell its author")
}

func checkIt(id string) string { return "try again, or run `agentbox provider doctor " + id + "`" }
