package mcpinstall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agentbox-cli/agentbox/internal/lib/jsonfile"
)

// withServer adds the server to JSON text, which may have comments, and changes no byte that is there.
// Of an entry that exists, only the command is brought up to date.
func withServer(text, member string, server entry) (string, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	root, err := jsonfile.Parse([]byte(text))
	if err != nil {
		return "", err
	}
	servers := root.Find("/" + member)
	if servers == nil {
		return withMember(text, &root, member, map[string]entry{serverName: server})
	}
	existing := servers.Find("/" + serverName)
	if existing == nil {
		return withMember(text, servers, serverName, server)
	}
	command := existing.Find("/command")
	if command == nil || !strings.Contains(text[command.StartOffset:command.EndOffset], serverName) {
		return "", fmt.Errorf("it has a server named %s that runs something else", serverName)
	}
	quoted, err := json.Marshal(server.Command)
	return text[:command.StartOffset] + string(quoted) + text[command.EndOffset:], err
}

// withMember appends a member to an object, laid out like the others.
func withMember(text string, parent *hujson.Value, name string, value any) (string, error) {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return "", fmt.Errorf("line %d should have an object", 1+strings.Count(text[:parent.StartOffset], "\n"))
	}
	outer := indentAt(text, parent.StartOffset)
	unit, comma, afterLast := cmp.Or(outer, "  "), "", parent.StartOffset+1
	if count := len(object.Members); count > 0 {
		last := object.Members[count-1]
		unit, afterLast = cmp.Or(strings.TrimPrefix(indentAt(text, last.Name.StartOffset), outer), unit), last.Value.EndOffset
		if last.Value.AfterExtra == nil { // it has no trailing comma
			comma = ","
		}
	}
	encoded, err := json.MarshalIndent(value, outer+unit, unit)
	closing := parent.EndOffset - 1
	end := len(strings.TrimRight(text[:closing], " \t\n"))
	added := fmt.Sprintf("\n%s%q: %s", outer+unit, name, encoded)
	if !strings.Contains(text[end:closing], "\n") {
		added += "\n" + outer
	}
	return text[:afterLast] + comma + text[afterLast:end] + added + text[end:], err
}

// indentAt returns the indentation of the line that holds offset.
func indentAt(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
