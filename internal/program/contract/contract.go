// Package contract is the one suite of tests that every provider must pass. Its cases have the names of abx's.
package contract

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

const (
	// caseTimeout leaves room for a back end that fetches or builds its image first.
	caseTimeout = 10 * time.Minute
	tidyTimeout = 30 * time.Second
)

// Outcome is how a case ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Result is one case that has run.
type Result struct {
	Name         string  `json:"name"`
	Outcome      Outcome `json:"outcome"`
	Detail       string  `json:"detail"`
	Milliseconds int64   `json:"ms"`
}

// Report is a whole run.
type Report struct {
	Provider string   `json:"provider"`
	Passed   int      `json:"passed"`
	Failed   int      `json:"failed"`
	Skipped  int      `json:"skipped"`
	Results  []Result `json:"results"`
}

// Suite says what to test.
type Suite struct {
	Definition provider.Definition
	// Host has the options, looked up already.
	Host     provider.Host
	Template string
	// Only, unless empty, is a part of the names of the cases to run.
	Only string
}

type testCase struct {
	name string
	run  func(*trial) error
	// needs are the features without which it is skipped. With any, the trial has a sandbox.
	needs []provider.Feature
}

// skip is a case's reason not to apply.
type skip string

func (s skip) Error() string { return string(s) }

// Run tells each result as it comes.
func (s Suite) Run(ctx context.Context, tell func(Result)) (Report, error) {
	report := Report{Provider: s.Definition.ID}
	counts := map[Outcome]*int{Passed: &report.Passed, Failed: &report.Failed, Skipped: &report.Skipped}
	for _, c := range cases() {
		result := Result{Name: "test_" + c.name, Outcome: Passed}
		if !strings.Contains(result.Name, s.Only) {
			continue
		}
		began := time.Now()
		if err := s.try(ctx, c); ctx.Err() != nil {
			return report, ctx.Err()
		} else if errors.As(err, new(skip)) {
			result.Outcome, result.Detail = Skipped, err.Error()
		} else if err != nil {
			result.Outcome, result.Detail = Failed, provider.SecretsOf(s.Definition.Fields, s.Host.Options).Blank(err.Error())
		}
		result.Milliseconds = time.Since(began).Milliseconds()
		*counts[result.Outcome]++
		report.Results = append(report.Results, result)
		tell(result)
	}
	if len(report.Results) == 0 {
		return report, provider.Invalid(fmt.Sprintf("no case has %q in its name", s.Only), "leave -k out to see them all")
	}
	return report, nil
}

// trial is one case in progress, on a provider that was opened for it alone.
type trial struct {
	Suite
	ctx    context.Context
	opened *providers.Opened
	box    provider.Sandbox
}

func (s Suite) try(ctx context.Context, c testCase) (err error) {
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	t := &trial{Suite: s, ctx: ctx}
	if t.opened, err = providers.OpenWith(ctx, s.Definition, s.Host); err != nil {
		return err
	}
	defer t.opened.Close()
	for _, feature := range c.needs {
		if t.opened.Require(feature) != nil || t.opened.Require(provider.FeatureLifecycle) != nil {
			return skip("the provider does not declare " + feature)
		}
	}
	if len(c.needs) > 0 {
		if t.box, err = t.opened.Create(ctx, provider.CreateRequest{Template: s.Template}); err != nil {
			return fmt.Errorf("cannot create a sandbox: %w", err)
		}
		defer t.tidy()
	}
	return c.run(t)
}

// tidy also runs after Ctrl-C. A sandbox that it cannot end has a timeout.
func (t *trial) tidy() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), tidyTimeout)
	defer cancel()
	_ = t.box.Kill(ctx)
	_ = t.box.Close()
}

// same fails unless got and want print alike.
func same(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s is %.200q, and should be %.200q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

// failsWith fails unless err has one of the codes.
func failsWith(what string, err error, codes ...provider.Code) error {
	if err == nil {
		return fmt.Errorf("%s succeeded, and should fail with %s", what, codes[0])
	}
	if provider.Is(err, codes...) {
		return nil
	}
	return fmt.Errorf("%s failed with %s, and should with %s: %w", what, provider.Classify(err).Code, codes[0], err)
}
