package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// BenchmarkGitWindow measures for how long the host's git would obey what a sandbox plants.
func BenchmarkGitWindow(b *testing.B) {
	for _, window := range []struct{ name, plant, inForce string }{
		{"commondir", "echo other > .git/commondir", ".git/commondir:other"},
		{"nested config", `echo "[core] fsmonitor = ./x$RANDOM" >> nested/.git/config`, "nested/.git/config:fsmonitor"},
		{"work-tree hook", "echo $RANDOM >> hooks/pre-commit", ""},
	} {
		b.Run(window.name, func(b *testing.B) {
			p := harness.New(b).Init().GitInit()
			p.HostSh("mkdir hooks; git config core.hooksPath hooks; git init -q nested").OK()
			inForce := func() bool {
				file, text, ok := strings.Cut(window.inForce, ":")
				if !ok {
					return !strings.Contains(p.Read(".git/config"), "earlier-hooks")
				}
				content, _ := os.ReadFile(p.Path(file))
				return strings.Contains(string(content), text)
			}
			var times []float64
			for b.Loop() {
				session := p.Start("run", "--", "bash", "-c", "sleep 0.2; echo $EPOCHREALTIME; "+window.plant+"; echo planted; cat")
				for session.Running() && !strings.Contains(session.Stdout(), "planted") { // Expect looks too seldom
					time.Sleep(100 * time.Microsecond)
				}
				var planted float64
				_, err := fmt.Sscan(session.Expect("planted"), &planted)
				require.NoError(b, err)
				for inForce() {
					time.Sleep(100 * time.Microsecond)
				}
				times = append(times, float64(time.Now().UnixMicro())/1e3-planted*1e3)
				session.End().OK()
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "max-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
