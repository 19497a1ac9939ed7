package basic

import (
	"maps"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// On a shared service, this metadata keeps `list` and `kill --all` away from other programs' sandboxes.
const (
	MarkKey   = "managed-by"
	MarkValue = "agentbox"
)

// Marked is the metadata to send for a new sandbox.
func Marked(metadata map[string]string) (map[string]string, error) {
	marked := map[string]string{MarkKey: MarkValue}
	if maps.Copy(marked, metadata); marked[MarkKey] != MarkValue {
		return nil, provider.Invalid("the metadata key "+MarkKey+" is agentbox's own here", "choose another")
	}
	return marked, nil
}

// Unmarked is the metadata to show.
func Unmarked(metadata map[string]string) map[string]string {
	shown := map[string]string{}
	maps.Copy(shown, metadata)
	maps.DeleteFunc(shown, func(key, value string) bool { return key == MarkKey && value == MarkValue })
	return shown
}
