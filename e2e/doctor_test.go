package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

type doctorCheck struct{ Name, Status, Detail, Fix string }

// doctorChecks requires an exit status, and a fix for each fault.
func doctorChecks(t *testing.T, p *harness.Project, status int) map[string]doctorCheck {
	t.Helper()
	result := p.Agentbox("doctor", "--json")
	require.Equal(t, status, result.Status, "%s", result)
	var report struct {
		OK     bool
		Checks []doctorCheck
	}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
	assert.Equal(t, status == 0, report.OK)
	checks := map[string]doctorCheck{}
	for _, check := range report.Checks {
		assert.Equal(t, check.Status == "failed" || check.Status == "warning", check.Fix != "", "%+v", check)
		checks[check.Name] = check
	}
	return checks
}

func TestDoctorFindsEachFaultAndItsFix(t *testing.T) {
	t.Parallel()
	proxy := harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("doctor asked the proxy for %s", r.Host) })
	p := harness.New(t).Init().WithEnv("HTTPS_PROXY="+strings.Replace(proxy.URL, "//", "//me:hunter2@", 1), "HTTP_PROXY", "https_proxy", "http_proxy")

	healthy := doctorChecks(t, p, 0)
	for _, name := range []string{"engine", "config", "image", "file sharing", "proxy", "authorities"} {
		assert.Equal(t, "ok", healthy[name].Status, "%+v", healthy[name])
		assert.NotContains(t, healthy[name].Detail, "hunter2")
	}
	assert.Equal(t, harness.IsRootless(t), strings.Contains(healthy["engine"].Detail, "rootless"))
	assert.Contains(t, healthy["agents"].Fix, "agentbox agent update")
	assert.Equal(t, "skipped", doctorChecks(t, p.In(p.Home), 0)["config"].Status)

	p.Write(".agentbox/local.yml", "x-agentbox: {packages: [never-built]}\n")
	assert.Equal(t, "warning", doctorChecks(t, p, 0)["image"].Status)

	p.HostSh("mv .agentbox/core.v*.yml .agentbox/core.v0.yml").OK()
	p.Write("~/company.pem", "not a certificate")
	p.Write("~/.agentbox/agents/mine.yml", "{")
	broken := p.WithEnv("DOCKER_HOST=unix://"+p.Path("~/none.sock"), "NODE_EXTRA_CA_CERTS="+p.Path("~/company.pem"), "HTTPS_PROXY=ftp://me:hunter2@proxy")
	checks := doctorChecks(t, broken, 1)
	for name, fix := range map[string]string{"engine": "start Docker", "config": "agentbox upgrade", "agents": "", "proxy": "set it like", "authorities": "PEM"} {
		assert.Equal(t, "failed", checks[name].Status, name)
		assert.Contains(t, checks[name].Fix, fix)
	}
	assert.Equal(t, "skipped", checks["file sharing"].Status)
	text := broken.Agentbox("doctor")
	assert.Equal(t, 1, text.Status)
	assert.Contains(t, text.Stdout, "fix: run `agentbox upgrade`")
	assert.NotContains(t, text.Stdout, "hunter2")
}
