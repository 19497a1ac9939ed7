package main

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestTheChartShowsThePagesTable(t *testing.T) {
	page := readFile(t, "../"+pagePath)
	assert.NotEmpty(t, parseRows(page))
	assert.Equal(t, chart(page), readFile(t, "../"+chartPath), "run `make bench ARGS=-write`")
}

func TestWritingReplacesOnlyTheFigures(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("docs", 0o755))
	require.NoError(t, os.WriteFile(pagePath, []byte("Intro\n"+figuresBegin+"old\n"+figuresEnd+"Method\n"), 0o644))
	const ms = time.Millisecond
	w := &workspace{results: &table{machine: "A machine."}}
	w.record("`a <b>`", "c", compare(timings{20 * ms, 24 * ms, 90 * ms}, timings{96 * ms}, 0.5))
	w.record("no baseline", "", figure{ours: "1 MB"})
	w.size = tenfold
	w.record("`a <b>`", "c", compare(timings{60 * ms}, timings{100 * ms}, 0.5))

	require.NoError(t, writePage(w.results.markdown()))

	assert.Equal(t, "Intro\n"+figuresBegin+"\nA machine.\n\n"+tableHead+
		"| `a <b>` | c | 24 ±4 ms | 96 ±0 ms | 0.25 | 60 ±0 ms | 100 ±0 ms | 0.60 | ≤ 0.5: **missed** |\n"+
		"| no baseline |  | 1 MB |  |  |  |  |  |  |\n\n"+figuresEnd+"Method\n", readFile(t, pagePath))
	svg := readFile(t, chartPath)
	assert.Contains(t, svg, "a &lt;b&gt;")
	assert.Contains(t, svg, `width="60"`)
	assert.Contains(t, svg, `width="144"`)
	assert.NotContains(t, svg, "no baseline")
}
