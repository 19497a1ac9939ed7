package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Consent is the part of a manifest that the user agreed to.
type Consent struct {
	Runtime  manifest.Runtime          `json:"runtime"`
	Security manifest.Security         `json:"security"`
	Features []provider.Feature        `json:"features"`
	Inherit  []string                  `json:"inherit"`
	Fields   map[string]manifest.Field `json:"fields"`
}

// ConsentTo is what a manifest asks for.
func ConsentTo(m *manifest.Manifest) Consent {
	return Consent{m.Runtime, m.Security, m.Features.Supported, m.Core.Inherit, m.Config.Fields}
}

// Aspect is one side of a consent. Each claim is one thing asked for, in words for the user.
type Aspect struct {
	Name   string
	Claims []string
}

// Aspects lists them all, always in the same order. The consent screen shows, and comparisons use, these same words.
func (c Consent) Aspects() []Aspect {
	var features, fields []string
	for _, feature := range c.Features {
		features = append(features, string(feature))
	}
	for _, key := range slices.Sorted(maps.Keys(c.Fields)) {
		fields = append(fields, describeField(key, c.Fields[key]))
	}
	security := slices.Concat(
		quoted("network ", c.Security.Network), quoted("files in ", c.Security.Filesystem), quoted("your variable ", c.Security.EnvPassthrough))
	if c.Security.SpawnsProcesses {
		security = append(security, "starts processes")
	}
	return []Aspect{
		{"runtime", []string{strings.Join(quoted("", c.Runtime.Command), " ")}},
		{"features", features},
		{"security", security},
		{"fields", fields},
		{"inherit", c.Inherit},
	}
}

// quoted sets off the words that could pass for several, or hide a character.
func quoted(prefix string, words []string) (claims []string) {
	for _, word := range words {
		if inQuotes := strconv.QuoteToASCII(word); word == "" || inQuotes != `"`+word+`"` || strings.ContainsAny(word, " ,") {
			word = inQuotes
		}
		claims = append(claims, prefix+word)
	}
	return claims
}

func describeField(key string, field manifest.Field) string {
	if field.Secret {
		key += " (secret)"
	}
	if len(field.Env) > 0 {
		key += " from $" + strings.Join(field.Env, " or $")
	}
	return key
}

// Change is how an aspect differs between two consents.
type Change struct {
	Aspect  string   `json:"aspect"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
}

// Since lists what differs from an earlier consent.
func (c Consent) Since(earlier Consent) []Change {
	changes, before := []Change{}, earlier.Aspects()
	for i, now := range c.Aspects() {
		change := Change{now.Name, without(now.Claims, before[i].Claims), without(before[i].Claims, now.Claims)}
		if len(change.Added)+len(change.Removed) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

// Beyond lists what c asks for and an earlier consent does not cover.
func (c Consent) Beyond(earlier Consent) (more []string) {
	for _, change := range c.Since(earlier) {
		for _, claim := range change.Added {
			more = append(more, fmt.Sprintf("%s: %.200s", change.Aspect, claim))
		}
	}
	return more
}

func without(claims, others []string) []string {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(append([]string{}, claims...), func(claim string) bool {
		_, found := slices.BinarySearch(sorted, claim)
		return found
	})
}
