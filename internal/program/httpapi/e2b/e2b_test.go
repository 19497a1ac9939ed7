package e2b

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func TestPagesMissNoSandboxWhileTheListedOnesAreKilled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var live []provider.Record
		for i, second := range rapid.SliceOf(rapid.Int64Range(0, 5)).Draw(t, "starts") {
			live = append(live, provider.Record{ID: fmt.Sprint(i), Status: provider.Running, Started: time.Unix(second, 0)})
		}
		query := url.Values{"limit": {fmt.Sprint(rapid.IntRange(1, 4).Draw(t, "limit"))}, "order": {rapid.SampledFrom([]string{"asc", "desc"}).Draw(t, "order")}}
		for more := true; more; {
			listed, next, err := page(slices.Clone(live), query)
			require.NoError(t, err)
			for _, killed := range listed {
				live = slices.DeleteFunc(live, func(record provider.Record) bool { return record.ID == killed.ID })
			}
			query.Set("nextToken", next)
			more = next != ""
		}
		assert.Empty(t, live)
	})
}

func TestAFailureIsNamedAfterItsException(t *testing.T) {
	const traceback = "Traceback (most recent call last):\n  File \"<code>\", line 1\n"
	for stderr, want := range map[string][]any{
		"warned\n" + traceback + "Refusal: a: b\nmore\n": {"Refusal", "a: b"},
		traceback + "KeyboardInterrupt\n":                {"KeyboardInterrupt", ""},
		"    1 +\nSyntaxError: invalid syntax\n":         {"SyntaxError", "invalid syntax"},
		"ls: no such file\n":                             {"ExitStatus", "2"},
	} {
		_, failure := splitFailure(stderr, 2)
		assert.Equal(t, want, []any{failure["name"], failure["value"]}, stderr)
	}
}
