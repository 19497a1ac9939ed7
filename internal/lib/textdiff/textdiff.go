// Package textdiff compares two texts line by line.
package textdiff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Hunks returns a unified diff without the two lines that name the files. It is empty for equal texts.
func Hunks(before, after string) string {
	_, hunks, _ := strings.Cut(udiff.Unified("", "", before, after), "+++ \n")
	return hunks
}
