package netrule

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestParseRule(t *testing.T) {
	for text, want := range map[string]string{
		" Docs.Example.COM. ":          "docs.example.com",
		"*.example.org:8443":           "*.example.org:8443",
		"https://me@example.com/a?b":   "example.com",
		"http://example.com:8080/":     "example.com:8080",
		"example.com/":                 "example.com",
		"bücher.example":               "xn--bcher-kva.example",
		"2001:DB8::1":                  "2001:db8::1",
		"[2001:db8::1]":                "2001:db8::1",
		"[2001:db8::1]:22":             "[2001:db8::1]:22",
		"[::ffff:10.0.0.1]:22":         "10.0.0.1:22",
		"_srv.my_host.3com.example:53": "_srv.my_host.3com.example:53",
	} {
		rule, err := ParseRule(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, rule.String())
	}
	for text, cause := range map[string]string{
		"*": "mode: public", "10.0.0.0/8": "ranges", "a.com:0": "port", "a.com:70000": "port", "ssh://a.com": "http",
		"localhost:3000": "host_ports", "127.0.0.1:3000": "host_ports", "http://[::1]": "host_ports",
		"": "not a host", "a.*.com": "not a host", "*a.com": "not a host", "*.10.0.0.1": "not a host",
		"a.com/path": "not a host", "a.com,b.com": "not a host", "127.1": "not a host", "fe80::1%eth0": "not a host",
	} {
		_, err := ParseRule(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestMatches(t *testing.T) {
	wild := Rule{Host: "*.example.org"}
	assert.True(t, wild.Matches(Target{"a.b.example.org", 443}))
	assert.False(t, wild.Matches(Target{"example.org", 443}))
	assert.False(t, wild.Matches(Target{"badexample.org", 443}))
	assert.False(t, wild.Matches(Target{"a.example.org", 22}))
	assert.True(t, Choice{Deny, wild}.Matches(Target{"a.example.org", 22}))
	assert.False(t, Rule{"example.org", 22}.Matches(Target{"example.org", 443}))
}

func TestAcceptedTargetIsPlainAndItsRuleAllowsIt(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "Z", "com", ".", "-", "_", "0", "127", "0x", ":", "::", "%", "*", "[", "]", "/", "@", " ", "\n", "K", "1.2.3.4"})
	rapid.Check(t, func(t *rapid.T) {
		host := ""
		for _, piece := range rapid.SliceOfN(pieces, 0, 6).Draw(t, "host") {
			host += piece
		}
		target, err := NewTarget(host, rapid.Uint16().Draw(t, "port"))
		if err != nil || target.Host == Localhost {
			return
		}
		require.Regexp(t, `^[a-z0-9_:][a-z0-9_:.-]*$`, target.Host)
		rule, err := ParseRule(target.Rule().String())
		require.NoError(t, err)
		require.True(t, rule.Exact() && rule.Matches(target))
	})
}

func TestStore(t *testing.T) {
	store := GlobalStore(state.Dir(t.TempDir()))
	a, b := Rule{Host: "a.test"}, Rule{Host: "b.test", Port: 22}
	require.NoError(t, store.Add(Allow, []Rule{a, b}))
	require.NoError(t, store.Add(Deny, []Rule{a}))
	require.ErrorIs(t, store.Remove([]Rule{a, {Host: "c.test"}}), ErrNoChoice)
	choices, err := store.Read()
	require.NoError(t, err)
	assert.Equal(t, []Choice{{Allow, b}, {Deny, a}}, choices)

	require.NoError(t, store.Remove([]Rule{a, b}))
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() { assert.NoError(t, store.Add(Allow, []Rule{{Host: fmt.Sprint("h", i)}})) })
	}
	writers.Wait()
	choices, err = store.Read()
	require.NoError(t, err)
	assert.Len(t, choices, 10)

	require.NoError(t, os.WriteFile(string(store), []byte("\ufeffallow a.test\r\n\r\npermit b.test\r\n"), 0o600))
	_, err = store.Read()
	require.ErrorContains(t, err, "rules:3: write `allow HOST`")
}
