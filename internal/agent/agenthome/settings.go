package agenthome

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/document"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// hostOnlyVariables describe the host's machine. The sandbox sets its own.
const hostOnlyVariables = "{PATH,HOME,SHELL,TMPDIR,{HTTP,HTTPS,ALL,NO}_PROXY,SSL_CERT_{FILE,DIR},NODE_EXTRA_CA_CERTS}"

// imported describes a settings file as it was last imported.
type imported struct {
	// Inputs changes with the host's file, the definition and the image.
	Inputs  string
	Sandbox statcache.Stamp
	// Text is what was laid over the sandbox's file, and Note what the user was told.
	Text, Note string
}

// importSettings lays each of the host's settings files over the sandbox's, which keeps its other keys.
func (h *home) importSettings(level thoroughness) {
	known := h.settings.load()
	for _, settings := range h.agent.Settings {
		was, source := known[settings.File], h.hostPath(settings.File)
		now := imported{Inputs: fmt.Sprint(statcache.Of(source), h.Image, settings), Sandbox: stamp(h.sandbox, settings.File)}
		intact := now.Sandbox == was.Sandbox || (level != restoring && now.Sandbox != "")
		if intact && now.Inputs == was.Inputs {
			continue
		}
		wanted, note, err := h.clean(settings)
		if err == nil {
			now.Text, err = h.overlay(settings.File, was.Text, wanted, now.Sandbox == was.Sandbox)
		}
		if h.failed("import "+source, err); err != nil {
			continue
		}
		if now.Note, now.Sandbox = note, stamp(h.sandbox, settings.File); note != was.Note && note != "" {
			h.note("%s is in the sandbox without:%s", source, note)
		}
		h.settings.set(settings.File, now)
	}
	h.failed("record what was imported", h.settings.save())
}

// overlay returns the text of what it laid over the sandbox's file.
func (h *home) overlay(name, previousText string, wanted *document.Document, untouched bool) (string, error) {
	text, err := wanted.Encode()
	if err != nil || (untouched && string(text) == previousText) {
		return string(text), err
	}
	previous, err := document.Parse(name, []byte(previousText))
	if err != nil || (len(previous.Root) == 0 && len(wanted.Root) == 0) {
		return string(text), err
	}
	target, _, err := readDocument(h.sandbox, name)
	if err != nil { // the agent could not read it either
		return string(text), writeFile(h.sandbox, name, text)
	}
	before, _ := target.Encode()
	document.Overlay(target.Root, previous.Root, wanted.Root)
	target.OrderLike(wanted)
	after, err := target.Encode()
	if err == nil && string(after) != string(before) {
		err = writeFile(h.sandbox, name, after)
	}
	return string(text), err
}

// clean returns the host's settings as a sandbox may have them, and a line for each kind of thing that it left out.
func (h *home) clean(settings agent.Settings) (*document.Document, string, error) {
	content, err := h.readHostDocument(settings.File)
	if err != nil {
		return nil, "", err
	}
	kept := content.Select(h.Project.Root, settings.Keep...)
	for _, match := range content.Select(h.Project.Root, settings.Drop...) {
		if len(match.Path) == 1 {
			delete(content.Root, match.Path[0]) // much quicker, for a file that is mostly state
		} else {
			content.Remove(match.Path)
		}
	}
	for _, match := range kept {
		content.Set(match.Path, match.Value)
	}
	content.Rewrite(func(_ document.Path, value any) (any, bool) {
		if text, ok := value.(string); ok {
			return h.sandboxPaths(text), true
		}
		return value, true
	})
	left := leftOut{}
	if err := h.dropCommands(content, settings.Commands, left); err != nil {
		return nil, "", err
	}
	content.Rewrite(func(at document.Path, value any) (any, bool) {
		reason := h.whyNot(at, value)
		left.add(reason, at)
		return value, reason == ""
	})
	maps.Copy(content.Root, settings.Set)
	return content, left.String(), nil
}

func (h *home) readHostDocument(name string) (*document.Document, error) {
	root, source, err := h.openHost(h.hostPath(name))
	if nofollow.IsGone(err) {
		return document.Parse(name, nil)
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	const limit = 64 << 20 // some agents keep their state in the same file
	text, _, err := readSmall(root, source, limit)
	if err != nil {
		return nil, err
	}
	return document.Parse(name, text)
}

const becauseCredential = "credentials stay on the host"

func (h *home) whyNot(at document.Path, value any) string {
	name := at[len(at)-1]
	_, isBaseURL := h.agent.BaseURLs[name]
	switch inEnv := isEnvBlock(blockOf(at)); {
	case isCredential(at, value):
		return becauseCredential
	case inEnv && isBaseURL:
		return "export it in your shell, so that the sandbox may reach it"
	case inEnv && document.Matches(hostOnlyVariables, strings.ToUpper(name)):
		return "the sandbox has its own"
	}
	return ""
}

// leftOut lists settings by the reason that they were not imported.
type leftOut map[string][]string

func (l leftOut) add(reason string, at document.Path) {
	if reason != "" {
		l[reason] = append(l[reason], at.String())
	}
}

func (l leftOut) String() string {
	var lines strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(&lines, "\n  %s (%s)", strings.Join(l[reason], ", "), reason)
	}
	return lines.String()
}
