package epp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func TestAPluginGetsItsOptionsInTheHandshakeAndAScrubbedEnvironment(t *testing.T) {
	for _, name := range []string{"E2B_API_KEY", "ABX_SANDBOX_API_KEY", "AGENTBOX_HOME", "UNLISTED"} {
		t.Setenv(name, "withheld")
	}
	t.Setenv("LISTED", "given")
	t.Setenv("LC_TIME", "C")
	f := newFake(t, script{"initialize": {`result {"protocol":"epp/1","features":["sandbox.lifecycle","files.watch"]}`}})
	f.Manifest.Security.EnvPassthrough = []string{"LISTED"}
	f.host.Options = provider.Options{"token": secret, "size": "3", "fast": "true", "sandbox_api_key": "its-own"}
	opened := f.open()

	assert.JSONEq(t, fmt.Sprintf(`{"protocol":"epp/1","host":{"name":"abx","version":"0.3.0"},"provider_id":"fake","locale":"en","data_dir":%q,
		"config":{"token":%q,"size":3,"fast":true},"core":{"sandbox_api_key":"its-own","http_timeout":30,"max_retries":3}}`, f.DataDir, secret), f.sent("initialize")[0])
	assert.Subset(t, strings.Split(f.file("env"), "\n"), []string{"LISTED=given", "LC_TIME=C", "PYTHONDONTWRITEBYTECODE=1", "ABX_PROVIDER_DATA_DIR=" + f.DataDir})
	assert.NotContains(t, f.file("env"), "withheld")
	assert.NotContains(t, f.file("env"), secret)

	assert.Equal(t, []provider.Feature{provider.FeatureLifecycle}, opened.Features())
	box, err := opened.Create(t.Context(), provider.CreateRequest{Template: provider.DefaultTemplate, Timeout: provider.DefaultTimeout, MemoryMB: 512})
	require.NoError(t, err)
	assert.JSONEq(t, `{"template":"base","timeout":300,"metadata":{},"envs":{},"cpu":null,"memory":512,"disk":null,"gpu":null,"request_timeout":null,
		"options":{"size":3,"fast":true}}`, f.sent("sandbox.create")[0])
	assertCode(t, provider.CodeUnsupported, box.Pause(t.Context()))
	_, err = opened.Create(t.Context(), provider.CreateRequest{Offline: true})
	assertCode(t, provider.CodeUnsupported, err)
	require.NoError(t, opened.Close())
	assert.Equal(t, 3, strings.Count(f.file("calls"), "\n"), "initialize, create and shutdown")
}

func TestAPluginThatFailsToStartGivesAClearErrorAndLeavesNothing(t *testing.T) {
	t.Parallel()
	kilobyte := strings.Repeat("x", 1024)
	for name, c := range map[string]struct {
		steps []string
		code  provider.Code
		shows string
	}{
		"crash":          {[]string{"stderr \x1b[31mno luck with " + secret + "\x07\n", "exit"}, provider.CodeProcess, "(exit status 3): no luck with ***;"},
		"stderr flood":   {[]string{"repeat 20000 stderr " + kilobyte, "stderr last words", "exit"}, provider.CodeProcess, "xxlast words"},
		"half a line":    {[]string{`stdout {"id":`, "exit"}, provider.CodeProcess, "exit status 3"},
		"closed stdout":  {[]string{"close", "hang"}, provider.CodeProcess, "closed its stdout"},
		"garbage":        {[]string{"stdout hello " + secret + "\n", "hang"}, provider.CodeProtocol, "hello ***"},
		"batch":          {[]string{"stdout [{}]\n"}, provider.CodeProtocol, "not JSON-RPC"},
		"null":           {[]string{"stdout null\n"}, provider.CodeProtocol, "not JSON-RPC"},
		"endless line":   {[]string{"repeat 999999999 stdout " + kilobyte}, provider.CodeProtocol, "more than 8 MiB"},
		"hang":           {[]string{"hang"}, provider.CodeNoAnswer, "did not answer initialize"},
		"endless chat":   {[]string{`repeat 999999999 exec.output {"process_id":"nobody","data":"x"}`}, provider.CodeNoAnswer, "did not answer"},
		"other protocol": {[]string{`result {"protocol":"epp/2"}`}, provider.CodeVersion, `"epp/2"`},
		"wrong form":     {[]string{`result []`}, provider.CodeProtocol, "wrong form"},
		"bad key":        {[]string{`error {"code":-32001,"message":"bad ` + secret + `","data":{"sdk_code":"E1001"}}`}, provider.CodeAuth, "bad ***"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFake(t, script{"initialize": c.steps})
			if c.code == provider.CodeNoAnswer {
				f.Manifest.Runtime.StartupTimeoutMS = 300
			}
			_, err := Open(t.Context(), f.Plugin, f.host)
			assertCode(t, c.code, err)
			assert.Contains(t, err.Error(), c.shows)
			assert.Less(t, len(err.Error()), 800)
			assert.Empty(t, f.sent("$/cancel"))
			f.assertNoProcess()
		})
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Parallel()
	f := newFake(t, nil)
	f.Manifest.Runtime.Command = []string{"./absent"}
	_, err := Open(t.Context(), f.Plugin, f.host)
	assertCode(t, provider.CodeProcess, err)
	assert.Contains(t, err.Error(), f.Root+"/absent")
}

func TestACrashedPluginIsVerifiedAndStartedAgain(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"sandbox.list": {"exit"}})
	var changed error
	f.Verify = func() error { return changed }
	opened := f.open()
	_, err := opened.List(t.Context())
	assertCode(t, provider.CodeProcess, err)
	f.assertNoProcess()

	changed = errors.New("its files have changed")
	_, err = opened.Connect(t.Context(), "box")
	assert.ErrorIs(t, err, changed)

	changed = nil
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			_, err := opened.Connect(t.Context(), "box")
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Len(t, f.sent("initialize"), 2)
	assert.Len(t, f.sent("sandbox.list"), 1, "no call is repeated")
}

func TestAnUnansweredCallIsCancelledAndLaterOnesGetAnotherProcess(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"sandbox.list": {"stdout \n \r\n", `stdout {"id":99,"result":{}}` + "\n", `stdout {"method":"progress"}` + "\n"}})
	f.Manifest.Runtime.CallTimeoutMS = 300
	opened := f.open()
	_, err := opened.List(t.Context())
	assertCode(t, provider.CodeNoAnswer, err)
	f.assertNoProcess()
	assert.Equal(t, []string{`{"id":2}`}, f.sent("$/cancel"))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = opened.List(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAPluginThatIgnoresEveryRequestToStopIsKilled(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"end": {"hang"}})
	require.NoError(t, f.open().Close())
	assert.Len(t, f.sent("shutdown"), 1)
}

func TestAPluginsErrorsGetTheirCodes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		rpc  int
		data string
		code provider.Code
	}{
		{-32000, `null`, "E8000"},
		{-32000, `{"sdk_code":"E5001"}`, "E5001"},
		{-32000, `{"sdk_code":"E8012"}`, "E8000"},
		{-32000, `"odd"`, "E8000"},
		{-32001, `{}`, "E1000"},
		{-32001, `{"sdk_code":"E1002"}`, "E1002"},
		{-32002, `{"sdk_code":"E2000"}`, "E8005"},
		{-32002, `{"sdk_code":"E4001","details":3}`, "E4001"},
		{-32003, `{}`, "E8004"},
		{-32004, `{"sdk_code":"E1001"}`, "E2002"},
		{-32005, `{"sdk_code":"E3001"}`, "E8022"},
		{-32006, `{}`, "E8002"},
		{-32601, `{}`, "E8020"},
		{7, `{}`, "E8020"},
	} {
		err := voice{}.translate("m", &rpcError{Code: c.rpc, Data: []byte(c.data)})
		assert.Equal(t, c.code, err.Code, c)
		assert.NotEmpty(t, err.Suggestion, c)
	}
	err := voice{id: "p"}.translate("m", &rpcError{Code: -32003, Data: []byte(`{"details":{"feature":"pty"},"suggestion":"do\u001b[1m this"}`)})
	assert.EqualError(t, err, "the plugin p says that pty is unsupported by this provider; do this")
}
