package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// version is not semver: it has any number of parts, and every suffix sorts below the bare number.
type version struct {
	parts    []int
	suffixed bool
}

func parseVersion(text string) (v version, ok bool) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "v")
	for rest, more := text, true; more; rest, more = strings.CutPrefix(text, ".") {
		after := strings.TrimLeft(rest, "0123456789")
		part, err := strconv.Atoi(rest[:len(rest)-len(after)])
		if err != nil {
			break
		}
		v.parts, text = append(v.parts, part), after
	}
	v.suffixed = text != ""
	return v, len(v.parts) > 0
}

func (v version) part(i int) int {
	if i < len(v.parts) {
		return v.parts[i]
	}
	return 0
}

func (v version) compare(other version) int {
	for i := range max(len(v.parts), len(other.parts)) {
		if order := cmp.Compare(v.part(i), other.part(i)); order != 0 {
			return order
		}
	}
	switch {
	case v.suffixed == other.suffixed:
		return 0
	case v.suffixed:
		return -1
	}
	return 1
}

// satisfies checks a list of comparators such as ">=0.3, <1".
func (v version) satisfies(requirement string) (met, valid bool) {
	met = true
	for comparator := range strings.SplitSeq(requirement, ",") {
		if comparator = strings.TrimSpace(comparator); comparator == "" {
			continue
		}
		number := strings.TrimLeft(comparator, "<>=!~")
		bound, ok := parseVersion(number)
		if !ok {
			return false, false
		}
		order := v.compare(bound)
		// ~= lets only the last part grow, or the parts after a single one.
		ceiling := version{parts: slices.Clone(bound.parts[:max(1, len(bound.parts)-1)])}
		ceiling.parts[len(ceiling.parts)-1]++
		holds, known := map[string]bool{
			">=": order >= 0, "<=": order <= 0, ">": order > 0, "<": order < 0, "==": order == 0, "!=": order != 0,
			"~=": order >= 0 && v.compare(ceiling) < 0,
		}[strings.TrimSuffix(comparator, number)]
		if !known {
			return false, false
		}
		met = met && holds
	}
	return met, true
}

// checkCompat notes faults of form in the table, and returns an error for a plugin that needs another host.
func checkCompat(t table, id string) (incompatible error) {
	needs := func(what, have string) error {
		return &provider.Error{
			Code: provider.CodeVersion, Message: fmt.Sprintf("the plugin %s needs %s, and agentbox offers %s", id, what, have),
			Suggestion: "install a version of the plugin that accepts that",
		}
	}
	level, _ := parseVersion(Level)
	requires := t.table("requires")
	for _, component := range slices.Sorted(maps.Keys(requires.values)) {
		requirement := requires.text(component)
		if met, valid := level.satisfies(requirement); !valid {
			requires.fault(component, `must be comparators such as ">=0.3, <1"`)
		} else if !met && component == "cli" {
			incompatible = needs(fmt.Sprintf("abx %.100q", requirement), "the interface of abx "+Level)
		}
	}
	if protocol := cmp.Or(t.text("protocol"), Protocol); protocol != Protocol {
		return needs(fmt.Sprintf("the protocol %.100q", protocol), Protocol)
	}
	return incompatible
}
