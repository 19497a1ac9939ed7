// Package manual reads the commands out of the README and the docs, for the tests that check and run them.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Page is one Markdown file of the manual.
type Page struct {
	// Path is relative to the checkout.
	Path string
	// Prose is the page without its code blocks.
	Prose  string
	Blocks []Block
}

// Block is a code block of the language sh or console.
type Block struct {
	// Heading is the last one above it.
	Heading  string
	Commands []Command
}

// Command is one statement of a block.
type Command struct {
	Text string
	// Shown is the output that a console block has below it.
	Shown []string
}

// notShell lists the other languages that a block may have. Any further name could be a shell's, and hide commands from the tests.
var notShell = []string{"dockerfile", "gitignore", "go", "json", "text", "toml", "yaml"}

var (
	fence   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	prompt  = regexp.MustCompile(`(?m)^\$ `)
)

// Read returns README.md, SKILL.md and every page below docs/.
func Read(checkout string) ([]Page, error) {
	files, paths := os.DirFS(checkout), []string{"README.md", "SKILL.md"}
	err := fs.WalkDir(files, "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	pages := make([]Page, len(paths))
	for i, path := range paths {
		text, err := fs.ReadFile(files, path)
		if err == nil {
			pages[i], err = parse(path, string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return pages, nil
}

func parse(path, text string) (Page, error) {
	page := Page{Path: path}
	prose := fence.Split(text, -1)
	for i, match := range fence.FindAllStringSubmatch(text, -1) {
		page.Prose += prose[i]
		var block Block
		var err error
		switch language, code := match[1], match[2]; {
		case language == "sh":
			block.Commands, err = statements(code)
		case language == "console":
			block.Commands = transcript(code)
		case slices.Contains(notShell, language) && !prompt.MatchString(code):
			continue
		default:
			err = fmt.Errorf("mark this block as sh or console, or if it holds no command as one of %v:\n%s", notShell, code)
		}
		if err != nil {
			return Page{}, err
		}
		if headings := page.Headings(); len(headings) > 0 {
			block.Heading = headings[len(headings)-1]
		}
		page.Blocks = append(page.Blocks, block)
	}
	page.Prose += prose[len(prose)-1]
	return page, nil
}

// Commands lists those of all the page's blocks.
func (p Page) Commands() (commands []Command) {
	for _, block := range p.Blocks {
		commands = append(commands, block.Commands...)
	}
	return commands
}

// Headings lists the page's headings, of every level.
func (p Page) Headings() (titles []string) {
	for _, match := range heading.FindAllStringSubmatch(p.Prose, -1) {
		titles = append(titles, match[1])
	}
	return titles
}

func statements(script string) ([]Command, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("%w in\n%s", err, script)
	}
	var commands []Command
	for _, statement := range file.Stmts {
		commands = append(commands, Command{Text: script[statement.Pos().Offset():statement.End().Offset()]})
	}
	return commands, nil
}

func transcript(text string) (commands []Command) {
	for _, part := range prompt.Split(text, -1)[1:] {
		lines := strings.Split(strings.TrimSpace(part), "\n")
		commands = append(commands, Command{Text: lines[0], Shown: lines[1:]})
	}
	return commands
}

// Shows is a pattern for output that has these lines, in this order. Spacing may differ,
// and so may a word with a digit or a slash in it, since that is an id, a time or a path.
func Shows(lines []string) *regexp.Regexp {
	var patterns []string
	for _, line := range lines {
		words := strings.Fields(line)
		for i, word := range words {
			if words[i] = regexp.QuoteMeta(word); strings.ContainsAny(word, "0123456789/") {
				words[i] = `\S+`
			}
		}
		patterns = append(patterns, strings.Join(words, `\s+`))
	}
	return regexp.MustCompile("(?s)" + strings.Join(patterns, ".*"))
}
