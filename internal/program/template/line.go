package template

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
)

// argPrefix starts the variable that holds an argument. A script only ever gets its name, never its value.
const argPrefix = "ARG_"

// Line is a command: a shell script, or words that need no shell.
type Line struct {
	Script Text   `json:"script,omitempty"`
	Words  []Text `json:"words,omitempty"`
}

// IsZero reports whether there is no command.
func (l Line) IsZero() bool { return strings.TrimSpace(string(l.Script)) == "" && len(l.Words) == 0 }

func (l Line) String() string {
	if len(l.Words) > 0 {
		return jsonList(l.Words...)
	}
	return string(l.Script)
}

// argv puts the arguments in, in one pass.
func (l Line) argv(args []Arg, values map[string]string) ([]string, error) {
	script := strings.TrimSpace(string(l.Script))
	var words, pairs []string
	for _, word := range l.Words {
		words = append(words, string(word))
	}
	if strings.HasPrefix(script, "/") && consistsOf(script, wordCharacters+" /.:=-") { // so it works in an image with no shell
		words = strings.Fields(script)
	}
	if len(words) == 0 {
		script, err := withVariables(string(l.Script), args)
		return operate.Shell(script), err
	}
	for _, arg := range args {
		pairs = append(pairs, "{"+arg.Name+"}", values[arg.Name])
	}
	replacer := strings.NewReplacer(pairs...)
	for i, word := range words {
		words[i] = replacer.Replace(word)
	}
	return words, nil
}

// placeholder is where a {name} stands in a script.
type placeholder struct {
	start, end int
	arg        Arg
	// around are the nodes that hold it, from the outside in.
	around []syntax.Node
}

// withVariables replaces each placeholder by its variable, quoted as its place in the script requires.
func withVariables(script string, args []Arg) (string, error) {
	if len(args) == 0 {
		return script, nil
	}
	found := findPlaceholders(script, args)
	// Plain words of the same length parse anywhere, and keep the offsets.
	plain := []byte(script)
	for _, p := range found {
		plain[p.start], plain[p.end-1] = '_', '_'
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(string(plain)), "cmd")
	if err != nil {
		return "", err
	}
	locate(file, found)
	for _, p := range slices.Backward(found) {
		reference, err := p.reference(script)
		if err != nil {
			return "", fmt.Errorf("{%s} %w", p.arg.Name, err)
		}
		script = script[:p.start] + reference + script[p.end:]
	}
	return script, nil
}

// findPlaceholders passes over the shell's own ${name}, and \{name}.
func findPlaceholders(script string, args []Arg) (found []*placeholder) {
	for start := range len(script) {
		if script[start] != '{' {
			continue
		}
		before := script[:start]
		escaped := (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
		if escaped || strings.HasSuffix(before, "$") && !strings.HasSuffix(before, `\$`) {
			continue
		}
		for _, arg := range args {
			if strings.HasPrefix(script[start+1:], arg.Name+"}") {
				found = append(found, &placeholder{start: start, end: start + len(arg.Name) + 2, arg: arg})
			}
		}
	}
	return found
}

// locate goes by the leaves, since a here-document lies outside the extent of its command.
func locate(file *syntax.File, found []*placeholder) {
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		switch node.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			for _, p := range found {
				if int(node.Pos().Offset()) <= p.start && p.end <= int(node.End().Offset()) {
					p.around = slices.Clone(path)
				}
			}
		}
		return true
	})
}

func (p *placeholder) reference(script string) (string, error) {
	bare := "${" + argPrefix + p.arg.Name + "}"
	var form string // the innermost quoting decides
	for i := len(p.around) - 1; i >= 0; i-- {
		switch node := p.around[i].(type) {
		case *syntax.SglQuoted:
			if form = `'"` + bare + `"'`; node.Dollar {
				form = `'"` + bare + `"$'`
			}
		case *syntax.DblQuoted:
			form = cmp.Or(form, bare)
		case *syntax.CmdSubst, *syntax.ProcSubst:
			form = cmp.Or(form, `"`+bare+`"`)
		case *syntax.Redirect:
			if node.Hdoc != nil && p.around[i+1] == syntax.Node(node.Hdoc) {
				if strings.ContainsAny(script[node.Word.Pos().Offset():node.Word.End().Offset()], `'"\`) {
					return "", errors.New("stands in a quoted here-document, which takes no values: unquote its delimiter")
				}
				form = cmp.Or(form, bare)
			}
		case *syntax.ParamExp:
			if p.arg.Type != Integer {
				return "", errors.New("stands inside ${...}: assign it to a variable first")
			}
			form = cmp.Or(form, bare)
		}
		if evaluates(p.around[i]) {
			if p.arg.Type != Integer {
				return "", errors.New("stands in arithmetic, which would run it as code: give it the type integer")
			}
			form = cmp.Or(form, bare)
		}
	}
	return cmp.Or(form, `"`+bare+`"`), nil
}

// evaluates reports whether bash takes the text below a node for an expression.
func evaluates(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.Assign:
		return node.Index != nil
	case *syntax.ArrayElem:
		return node.Index != nil
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, node.Op)
	}
	return false
}
