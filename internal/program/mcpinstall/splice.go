package mcpinstall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agentbox-cli/agentbox/internal/lib/jsonfile"
)

// withServer adds the server to JSON text, which may have comments, and changes no byte that is there.
// Of an entry that exists, only the command and a chosen provider are brought up to date.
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
	if err != nil {
		return "", err
	}
	text = text[:command.StartOffset] + string(quoted) + text[command.EndOffset:]
	if chosen := slices.IndexFunc(server.Args, isProviderFlag); chosen >= 0 {
		return withProvider(text, "/"+member+"/"+serverName+"/args", server.Args[chosen])
	}
	return text, nil
}

func isProviderFlag(arg string) bool { return strings.HasPrefix(arg, providerFlag) }

// withProvider replaces the flag in a list of arguments. Otherwise it goes last, where it outranks any other spelling.
func withProvider(text, pointer, flag string) (string, error) {
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return "", err
	}
	start, end, comma := 0, 0, ", "
	for i := 0; ; i++ {
		arg := root.Find(fmt.Sprint(pointer, "/", i))
		if arg == nil {
			break
		}
		start, end = arg.EndOffset, arg.EndOffset
		if word, _ := arg.Value.(hujson.Literal); isProviderFlag(word.String()) {
			start, comma = arg.StartOffset, ""
			break
		}
	}
	if end == 0 {
		return "", fmt.Errorf("its server named %s has no args", serverName)
	}
	return text[:start] + comma + strconv.Quote(flag) + text[end:], nil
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
