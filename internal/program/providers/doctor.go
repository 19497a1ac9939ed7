package providers

import (
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Status is how a Check ended.
type Status string

// The statuses.
const (
	OK   Status = "ok"
	Fail Status = "fail"
)

// Check is one step of Examine.
type Check struct {
	Name   string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

type examination []Check

// passes records a check.
func (e *examination) passes(name string, err error, detail string) bool {
	check := Check{Name: name, Status: OK, Detail: detail}
	if err != nil {
		coded := provider.Classify(err)
		check.Status, check.Detail = Fail, fmt.Sprintf("[%s] %s", coded.Code, coded)
	}
	*e = append(*e, check)
	return err == nil
}

// Examine checks a provider step by step, up to the first failure. Its error is for an id that is unknown.
func Examine(ctx context.Context, host provider.Host, choice Choice, handshake bool) ([]Check, error) {
	definition, err := Find(ctx, host.State, choice.ID)
	if provider.Is(err, provider.CodeNoProvider) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	var checks examination
	if !checks.passes("installed", err, fmt.Sprintf("%s %s (%s)", definition.ID, definition.Version, definition.Kind)) {
		return checks, nil
	}
	if definition.Kind == provider.Plugin {
		plugin, err := store.Of(host.State).Load(ctx, choice.ID)
		if err == nil && !plugin.IsLink() && !checks.passes("integrity", plugin.Check(), "its files are those that were installed") {
			return checks, nil
		}
	}
	var features []provider.Feature
	var refusal error
	if host.Options, err = Resolve(host.State, definition, choice); err == nil && handshake {
		if features, refusal = shakeHands(ctx, definition, host); provider.Is(refusal, provider.CodeAuth, provider.CodeCredentials, provider.CodeConfig) {
			err = refusal
		}
	}
	if checks.passes("config", err, "its options can be used") && handshake {
		checks.passes("handshake", refusal, fmt.Sprintf("it answers, with %d features", len(features)))
	}
	return checks, ctx.Err()
}

// shakeHands makes a call to a built-in, since only a plugin answers when it is opened.
func shakeHands(ctx context.Context, definition provider.Definition, host provider.Host) ([]provider.Feature, error) {
	opened, err := OpenWith(ctx, definition, host)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if pinger, can := opened.backend.(interface{ Ping(context.Context) error }); can {
		err = opened.secrets.BlankError(pinger.Ping(ctx))
	} else if definition.Kind == provider.BuiltIn {
		_, err = opened.List(ctx)
	}
	return opened.Features(), err
}
