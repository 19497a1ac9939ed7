package manual

import (
	"io"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Placeholder stands for a variable's value or a command's output in the arguments of a call.
const Placeholder = "VALUE"

// Calls returns the arguments of each call of agentbox in a script, also those in $(...) and pipelines.
func Calls(script string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	config := &expand.Config{
		Env: expand.FuncEnviron(func(string) string { return Placeholder }),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, Placeholder)
			return err
		},
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 || call.Args[0].Lit() != "agentbox" {
			continue
		}
		args := make([]string, len(call.Args)-1)
		for i, word := range call.Args[1:] {
			if args[i], err = expand.Literal(config, word); err != nil {
				return nil, err
			}
		}
		calls = append(calls, args)
	}
	return calls, nil
}

var (
	span = regexp.MustCompile("`([^`]+)`")
	// after is the head of a table whose first column holds only the ends of commands.
	after   = regexp.MustCompile("^\\| After `(agentbox [^`]+)` \\|")
	usage   = strings.NewReplacer("[", "", "]", "", "...", "", "…", "", `\|`, "|", "\n", " ")
	choices = regexp.MustCompile(`\w+(\|\w+)+`)
)

// Mentions returns, as scripts, the commands in the page's sentences and tables. They may lack the word agentbox if
// isCommand knows their first. Optional parts count as given, and `list|info` gives a script for each.
func (p Page) Mentions(isCommand func(name string) bool) (scripts []string) {
	for paragraph := range strings.SplitSeq(p.Prose, "\n\n") {
		if head := after.FindStringSubmatch(strings.TrimSpace(paragraph)); head != nil {
			paragraph = completeFirstColumn(strings.TrimSpace(paragraph), head[1])
		}
		for _, match := range span.FindAllStringSubmatch(paragraph, -1) {
			script := usage.Replace(match[1])
			if first, _, more := strings.Cut(script, " "); more && isCommand(first) {
				script = "agentbox " + script
			}
			if !strings.Contains(script, "agentbox ") {
				continue
			}
			list := choices.FindString(script)
			for choice := range strings.SplitSeq(list, "|") {
				scripts = append(scripts, strings.Replace(script, list, choice, 1))
			}
		}
	}
	return scripts
}

func completeFirstColumn(table, start string) string {
	rows := strings.Split(table, "\n")[1:]
	for i, row := range rows {
		first, rest, _ := strings.Cut(row, " | ")
		rows[i] = span.ReplaceAllString(first, "`"+start+" $1`") + " | " + rest
	}
	return strings.Join(rows, "\n")
}
