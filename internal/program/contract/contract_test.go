package contract

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// careless agrees to everything, and does nothing. A call for a feature that it does not declare panics.
type careless struct {
	provider.Sandbox
	living *int
}

type carelessProvider struct {
	careless
	key string
}

func (careless) Features() []provider.Feature {
	return []provider.Feature{provider.FeatureLifecycle, provider.FeatureExec, provider.FeatureFiles}
}

func (c careless) Create(context.Context, provider.CreateRequest) (provider.Sandbox, error) {
	*c.living++
	return c, nil
}

func (c carelessProvider) List(context.Context) ([]provider.Record, error) {
	return nil, errors.New("the key " + c.key + " is wrong")
}

func (careless) Start(context.Context, wire.Exec) (provider.Process, error) {
	process := basic.NewProcess(1, func() {})
	process.End(wire.Exit{}, nil)
	return process, nil
}

func (c careless) Kill(context.Context) error {
	*c.living = 0
	return nil
}

func (c careless) Connect(context.Context, string) (provider.Sandbox, error) { return c, nil }
func (careless) Close() error                                                { return nil }
func (careless) ID() string                                                  { return "a" }
func (careless) Record(context.Context) (provider.Record, error) {
	return provider.Record{ID: "a"}, nil
}

func (careless) ReadFile(context.Context, wire.FileRequest) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("")), nil
}

func (careless) WriteFile(context.Context, wire.FileRequest, io.Reader) (wire.Entry, error) {
	return wire.Entry{}, nil
}

func (careless) MakeDir(context.Context, wire.FileRequest) (wire.Entry, error) {
	return wire.Entry{}, nil
}

func TestTheSuiteFindsAProviderOut(t *testing.T) {
	living := 0
	suite := Suite{Host: provider.Host{Options: provider.Options{"key": "hunter22"}}, Definition: provider.Definition{
		Fields: []provider.Field{{Key: "key", Secret: true, Default: "guessable"}},
		Open: func(_ context.Context, host provider.Host) (provider.Provider, error) {
			return carelessProvider{careless{living: &living}, host.Options["key"]}, nil
		},
	}}
	outcomes := map[Outcome][]string{}
	report, err := suite.Run(t.Context(), func(result Result) {
		outcomes[result.Outcome] = append(outcomes[result.Outcome], strings.TrimPrefix(result.Name, "test_"))
		assert.NotContains(t, result.Detail, "hunter22")
		assert.Zero(t, living, result.Name)
	})
	require.NoError(t, err)

	assert.Len(t, report.Results, 18)
	assert.Equal(t, []string{"declared_features_are_known", "kill_is_idempotent", "undeclared_feature_fails_with_e8004", "secret_options_are_redacted_from_errors"}, outcomes[Passed])
	assert.Equal(t, []string{"set_timeout", "pause_resume", "exec_stream_order_and_single_exit", "process_list", "ports_url"}, outcomes[Skipped])
	assert.Equal(t, 9, report.Failed)
}
