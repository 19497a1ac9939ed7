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
