package ui

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Table prints a listing for people. Cells may hold untrusted text.
func (s Streams) Table(header []string, rows [][]string) error {
	table := tabwriter.NewWriter(s.Out, 0, 0, 3, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = OneLine(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// List joins the first few names for a sentence, and counts the rest. Names may be untrusted text.
func List(names []string, most int) string {
	list := OneLine(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}
