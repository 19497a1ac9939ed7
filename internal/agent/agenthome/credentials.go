package agenthome

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/document"
	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
)

// A settings file has no fixed place for credentials, so they are told by their name, place and shape.

// isCredential reports whether the value at path in a settings file should stay on the host.
func isCredential(path document.Path, value any) bool {
	text, isText := value.(string)
	if !isText || text == "" || isReference(text) {
		return false
	}
	name, block := path[len(path)-1], blockOf(path)
	switch {
	case holdsCredential(text):
		return true
	case isSetting(text):
		return namesCredential(name) && len(text) > 3 && text != "true" && text != "false"
	case strings.HasSuffix(block, "headers") && !strings.HasPrefix(block, "env_"):
		return true
	case isEnvBlock(block):
		return namesCredential(name) || looksRandom(text) || slices.Contains(words(name), "headers")
	}
	// A name such as env_key or bearer_token_env_var says where to find a key.
	return namesCredential(name) && !slices.Contains(words(name), "env")
}

// blockOf returns the name of the object that holds the value at path, in lower case.
func blockOf(path document.Path) string {
	if len(path) < 2 {
		return ""
	}
	return strings.ToLower(path[len(path)-2])
}

func isEnvBlock(name string) bool { return name == "env" || name == "environment" || name == "set" }

// isSetting reports whether text is a switch or a small number.
func isSetting(text string) bool {
	return text == "true" || text == "false" || (len(text) <= 7 && ascii.Only(text, ascii.Digits))
}

// isReference reports whether text only names a variable, as $KEY, Bearer ${KEY} and {env:KEY} do.
func isReference(text string) bool {
	text = strings.TrimPrefix(text, "Bearer ")
	for _, form := range [][2]string{{"${env:", "}"}, {"${", "}"}, {"{env:", "}"}, {"$", ""}} {
		if name, ok := strings.CutPrefix(text, form[0]); ok && strings.HasSuffix(name, form[1]) {
			return ascii.Only(strings.TrimSuffix(name, form[1]), ascii.Upper+ascii.Digits+"_")
		}
	}
	return false
}

// words cuts apiKey, API_KEY and --api-key alike into api and key.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func namesPassword(name string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool {
		return strings.HasSuffix(word, "password") || slices.Contains([]string{"pass", "passwd", "passphrase", "pwd", "pin"}, word)
	})
}

func namesCredential(name string) bool {
	if strings.ContainsAny(name, "/* ") { // a folder, a model or a rule, not a field
		return false
	}
	parts := words(name)
	if len(parts) > 0 && slices.Contains([]string{"store", "mode", "method", "type", "url", "file", "path", "limit", "ms"}, parts[len(parts)-1]) {
		return false
	}
	return namesPassword(name) || slices.ContainsFunc(parts, func(word string) bool {
		return strings.HasSuffix(word, "token") || strings.HasSuffix(word, "secret") || slices.Contains([]string{
			"key", "apikey", "auth", "authorization", "bearer", "cookie", "credential", "credentials", "pat", "dsn", "sig", "webhook",
		}, word)
	})
}

// holdsCredential looks through free text, such as a command line, for a
// well-known kind of token, a password in an address, or a credential's name with a value.
func holdsCredential(text string) bool {
	fields := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'(),;?&`, r) })
	for i, field := range fields {
		name, value, assigns := strings.Cut(field, "=")
		labels := strings.HasPrefix(field, "--") || field == "Bearer" || (strings.HasSuffix(field, ":") && i > 0 && strings.HasPrefix(fields[i-1], "-"))
		if !assigns && labels && i+1 < len(fields) {
			value = fields[i+1]
		}
		isLiteral := value != "" && !strings.ContainsAny(value[:1], "$-*{") && value != "Bearer"
		if isKnownToken(field) || isKnownToken(value) || hasPassword(field) || hasPassword(value) || (isLiteral && namesCredential(name)) {
			return true
		}
	}
	return false
}

func isKnownToken(text string) bool {
	const shortest = 16
	return len(text) >= shortest && slices.ContainsFunc([]string{
		"sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "eyJ",
	}, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasPassword(text string) bool {
	_, rest, isAddress := strings.Cut(text, "://")
	if !isAddress {
		return false
	}
	authority, _, _ := strings.Cut(rest, "/")
	user, _, hasUser := strings.Cut(authority, "@")
	name, password, _ := strings.Cut(user, ":")
	return hasUser && ((password != "" && !isReference(password)) || looksRandom(name))
}

// looksRandom reports whether text has a long run that mixes letters and digits, as names seldom do.
func looksRandom(text string) bool {
	const shortest = 16
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	isUUID := len(text) == 36 && len(runs) == 5 && len(runs[0]) == 8 && len(runs[4]) == 12
	return isUUID || slices.ContainsFunc(runs, func(run string) bool {
		return len(run) >= shortest && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	})
}
