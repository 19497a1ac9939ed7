// Package shellwords reads and writes shell text without evaluating any of it.
package shellwords

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Split cuts a line into words and removes their quotes. Variables, substitutions
// and patterns stay as they are written. A # that starts a word ends the line.
func Split(line string) ([]string, error) {
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, err
		}
		words = append(words, unquote(line, word.Parts, false))
	}
	return words, nil
}

// Join writes words so that a shell reads them as they are.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Commands returns the words of each simple command in a script, as Split would.
func Commands(script string) ([][]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var commands [][]string
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = unquote(script, word.Parts, false)
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands, nil
}

func unquote(source string, parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(source, part.Parts, true))
		default:
			text.WriteString(source[part.Pos().Offset():min(part.End().Offset(), uint(len(source)))])
		}
	}
	return text.String()
}

// unescape removes backslashes. Between double quotes, only four characters can be escaped.
func unescape(literal string, quoted bool) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\", literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}
