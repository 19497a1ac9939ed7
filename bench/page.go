package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

const (
	pagePath  = "docs/performance.md"
	chartPath = "docs/performance.svg"

	figuresBegin = "<!-- `make bench ARGS=-write` writes from here -->\n"
	figuresEnd   = "<!-- to here -->\n"
)

// writePage replaces the page's figures, and draws the chart from the page as it then reads.
func writePage(figures string) error {
	old, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), figuresBegin)
	_, after, marked := strings.Cut(rest, figuresEnd)
	if !marked {
		return fmt.Errorf("%s lacks the two comments that mark its figures; restore them", pagePath)
	}
	page := before + figuresBegin + "\n" + figures + "\n" + figuresEnd + after
	return errors.Join(renameio.WriteFile(pagePath, []byte(page), 0o644), renameio.WriteFile(chartPath, []byte(chart(page)), 0o644))
}

// The chart's measures, in pixels. Bars are cut at fullRatio.
const (
	labelWidth, unitWidth, margin = 480, 240, 50
	rowHeight, barHeight          = 24, 9
	fullRatio                     = 2
)

var barColours = [...]string{"#0969da", "#9ec5f4"}

// chart draws a bar for each ratio in a page's table.
func chart(page string) string {
	rows := slices.DeleteFunc(parseRows(page), func(r row) bool { return r.at[usual].ratio+r.at[tenfold].ratio == "" })
	width, height := labelWidth+fullRatio*unitWidth+margin, margin+len(rows)*rowHeight+barHeight
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#1f2328">`, width, height)
	draw(`<rect width="%d" height="%d" fill="#fff"/>`, width, height)
	draw(`<text x="%d" y="18" text-anchor="end" font-weight="bold">agentbox's time over the baseline's: shorter is faster</text>`, labelWidth-8)
	for at, name := range sizeNames {
		draw(`<rect x="%d" y="10" width="18" height="%d" fill="%s"/><text x="%d" y="18">%s size</text>`,
			labelWidth+at*120, barHeight, barColours[at], labelWidth+at*120+24, name)
	}
	for half := range 2*fullRatio + 1 {
		x, colour := labelWidth+half*unitWidth/2, "#d1d9e0"
		if half == 2 {
			colour = "#59636e"
		}
		draw(`<path d="M%d %dV%d" stroke="%s"/><text x="%d" y="%d" text-anchor="middle">%g ×</text>`, x, margin-6, height, colour, x, margin-10, float64(half)/2)
	}
	plain := func(cell string) string { return html.EscapeString(strings.ReplaceAll(cell, "`", "")) }
	for i, r := range rows {
		top := margin + i*rowHeight
		draw(`<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#59636e">/ %s</tspan></text>`, labelWidth-8, top+13, plain(r.what), plain(r.against))
		for at, f := range r.at {
			if ratio, err := strconv.ParseFloat(f.ratio, 64); err == nil {
				length, y := int(min(max(ratio, 0), fullRatio)*unitWidth), top+at*barHeight
				draw(`<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d" font-size="9">%s</text>`,
					labelWidth, y, length, barHeight, barColours[at], labelWidth+length+3, y+8, f.ratio)
			}
		}
	}
	draw("</svg>")
	return svg.String()
}
