package manual

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tonistiigi/vt100"
)

// Screen returns the lines that a terminal of this width shows after the output, without colours.
func Screen(output string, columns int) []string {
	// The emulator knows no titles, and no modes.
	output = regexp.MustCompile(`\x1b\][^\a]*\a|\x1b\[\?\d+[hl]`).ReplaceAllString(output, "")
	terminal := vt100.NewVT100(strings.Count(output, "\n")+len(output)/columns+1, columns)
	_, _ = terminal.Write([]byte(output))
	var screen strings.Builder
	for _, row := range terminal.Content {
		screen.WriteString(strings.TrimRight(string(row), " ") + "\n")
	}
	return strings.Split(strings.TrimSpace(screen.String()), "\n")
}

// Picture draws a screen as an SVG. On the lines that start with one of the prompts, it
// gives that prompt its colour, what was typed a bright one, and a comment a dim one.
func Picture(screen []string, columns int, prompts map[string]string) string {
	const cell, lineHeight, margin = 8.43, 19, 20 // for a font of 14 px
	width, height := int(cell*float64(columns))+2*margin, lineHeight*len(screen)+2*margin
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<rect width="%[1]d" height="%[2]d" rx="8" fill="#161b22"/>
<g font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" fill="#b1bac4">
`, width, height)
	for row, line := range screen {
		column := 0
		draw := func(text, attributes string) {
			if text != "" {
				fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\" xml:space=\"preserve\"%s>%s</text>\n",
					margin+cell*float64(column), margin+14+lineHeight*row, attributes, html.EscapeString(text))
			}
			column += ansi.StringWidth(text)
		}
		for prompt, colour := range prompts {
			if typed, found := strings.CutPrefix(line, prompt); found {
				command, _, _ := strings.Cut(typed, "# ")
				draw(prompt, ` font-weight="bold" fill="`+colour+`"`)
				draw(command, ` font-weight="bold" fill="#ffffff"`)
				draw(typed[len(command):], ` fill="#8b949e" font-style="italic"`)
			}
		}
		if column == 0 {
			draw(line, "")
		}
	}
	return svg.String() + "</g>\n</svg>\n"
}
