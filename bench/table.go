package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// figure is a row's result at one size.
type figure struct {
	ours, theirs, ratio string
	target              string
	missed              bool
}

type row struct {
	what, against string
	at            [len(sizeNames)]figure
}

type table struct {
	machine string
	rows    []row
}

const tableHead = `| Measurement | Against | agentbox | Baseline | Ratio | agentbox, tenfold | Baseline, tenfold | Ratio, tenfold | Target |
|---|---|--:|--:|--:|--:|--:|--:|---|
`

func (w *workspace) record(what, against string, f figure) {
	t := w.results
	i := slices.IndexFunc(t.rows, func(r row) bool { return r.what == what && r.against == against })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, row{what: what, against: against})
	}
	t.rows[i].at[w.size] = f
}

func (r row) verdict() string {
	small, large := r.at[usual], r.at[tenfold]
	switch target := cmp.Or(small.target, large.target); {
	case target == "":
		return ""
	case small.missed || large.missed:
		return target + ": **missed**"
	default:
		return target + ": met"
	}
}

func (t table) markdown() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(t.machine + "\n\n" + tableHead)
	for _, r := range t.rows {
		cells := []string{r.what, r.against}
		for _, f := range r.at {
			cells = append(cells, f.ours, f.theirs, f.ratio)
		}
		fmt.Fprintf(&text, "| %s | %s |\n", strings.Join(cells, " | "), r.verdict())
	}
	return text.String()
}

// parseRows reads back the names and ratios of a page's table.
func parseRows(page string) (rows []row) {
	_, body, _ := strings.Cut(page, tableHead)
	for line := range strings.Lines(body) {
		cells := strings.Split(strings.TrimPrefix(line, "| "), " | ")
		if len(cells) != 9 {
			break
		}
		rows = append(rows, row{what: cells[0], against: cells[1], at: [...]figure{{ratio: cells[4]}, {ratio: cells[7]}}})
	}
	return rows
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
