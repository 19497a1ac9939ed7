package contract

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// unknownID has the form that most back ends give their ids, so that it is looked up and not refused.
const unknownID = "nosuchsandbox2345677"

func cases() []testCase {
	of := func(name string, run func(*trial) error, needs ...provider.Feature) testCase {
		return testCase{name, run, needs}
	}
	return []testCase{
		of("declared_features_are_known", featuresAreKnown),
		of("describe_never_exposes_secret_defaults", secretsHaveNoDefault),
		of("lifecycle", lifecycle, provider.FeatureLifecycle),
		of("kill_is_idempotent", killIsIdempotent, provider.FeatureLifecycle),
		of("set_timeout", func(t *trial) error { return t.box.SetTimeout(t.ctx, 10*time.Minute) }, provider.FeatureTimeout),
		of("pause_resume", pauseAndResume, provider.FeaturePause),
		of("exec_run", runs, provider.FeatureExec),
		of("exec_exit_code_stderr_and_env", passesStatusStderrAndEnv, provider.FeatureExec),
		of("exec_stream_order_and_single_exit", streamsInOrder, provider.FeatureStream),
		of("exec_timeout_is_enforced", enforcesTimeout, provider.FeatureExec),
		of("process_list", listsProcesses, provider.FeatureProcesses),
		of("files_roundtrip", func(t *trial) error { return t.roundTrip("/contract.txt", "hello\n") }, provider.FeatureFiles),
		of("files_binary_and_unicode", keepsEveryByte, provider.FeatureFiles),
		of("files_directory_operations", worksWithFolders, provider.FeatureFiles),
		of("missing_file_is_a_typed_not_found", missesFile, provider.FeatureFiles),
		of("ports_url", givesPortURL, provider.FeaturePortURL),
		of("undeclared_feature_fails_with_e8004", refusesUndeclared, provider.FeatureLifecycle),
		of("secret_options_are_redacted_from_errors", hidesSecrets),
	}
}

func featuresAreKnown(t *trial) error {
	for _, feature := range slices.Concat(t.Definition.Features, t.opened.Features()) {
		if !feature.Known() {
			return fmt.Errorf("%q is no feature", feature)
		}
	}
	return nil
}

func secretsHaveNoDefault(t *trial) error {
	for _, field := range t.Definition.Fields {
		if field.Secret && field.Default != "" {
			return fmt.Errorf("the secret %s has a default", field.Key)
		}
	}
	return nil
}

func lifecycle(t *trial) error {
	again, err := t.opened.Connect(t.ctx, t.box.ID())
	if err != nil {
		return fmt.Errorf("cannot connect to the new sandbox: %w", err)
	}
	defer again.Close()
	record, err := again.Record(t.ctx)
	if err = cmp.Or(err, same("its id", record.ID, t.box.ID())); err != nil {
		return err
	}
	records, err := t.opened.List(t.ctx)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(records, func(listed provider.Record) bool { return listed.ID == record.ID }) {
		return errors.New("the new sandbox is not in the list")
	}
	if err := cmp.Or(t.box.Kill(t.ctx), again.Kill(t.ctx)); err != nil {
		return err
	}
	_, err = t.opened.Connect(t.ctx, unknownID)
	return failsWith("connecting to an unknown id", err, provider.CodeNoSandbox)
}

// killIsIdempotent ends as `sandbox kill` does for an id that has gone.
func killIsIdempotent(t *trial) error {
	if err := cmp.Or(t.box.Kill(t.ctx), t.box.Kill(t.ctx)); err != nil {
		return err
	}
	for _, id := range []string{t.box.ID(), unknownID} {
		box, err := t.opened.Connect(t.ctx, id)
		if err == nil {
			err = errors.Join(box.Kill(t.ctx), box.Close())
		} else {
			err = failsWith("connecting to "+id, err, provider.CodeNoSandbox)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pauseAndResume(t *trial) error {
	if err := cmp.Or(t.box.Pause(t.ctx), t.box.Resume(t.ctx)); err != nil || t.opened.Require(provider.FeatureExec) != nil {
		return err
	}
	return runs(t)
}

func givesPortURL(t *trial) error {
	text, err := t.box.PortURL(t.ctx, 8080)
	if err != nil {
		return err
	}
	if address, err := url.Parse(text); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("%q is no http or https address", text)
	}
	return nil
}

func refusesUndeclared(t *trial) error {
	root := wire.FileRequest{Path: "/"}
	probes := map[provider.Feature]func() error{
		provider.FeaturePause:     func() error { return t.box.Pause(t.ctx) },
		provider.FeatureWatch:     func() error { return second(t.box.Watch(t.ctx, root)) },
		provider.FeatureExec:      func() error { return runs(t) },
		provider.FeatureFiles:     func() error { return second(t.box.Stat(t.ctx, root)) },
		provider.FeatureProcesses: func() error { return listsProcesses(t) },
	}
	for _, feature := range t.opened.Features() {
		if feature == provider.FeatureStream { // which runs commands too
			feature = provider.FeatureExec
		}
		delete(probes, feature)
	}
	if len(probes) == 0 {
		return skip("the provider declares every feature that this case tries")
	}
	var failures []error
	for feature, probe := range probes {
		failures = append(failures, failsWith(string(feature), probe(), provider.CodeUnsupported))
	}
	return errors.Join(failures...)
}

// hidesSecrets also asks for a sandbox named like the secret, so that some error is sure to quote it.
func hidesSecrets(t *trial) error {
	canary, host := "canary"+strings.ToLower(rand.Text()), t.Host
	host.Options = provider.Options{}
	maps.Copy(host.Options, t.Host.Options)
	for _, field := range t.Definition.Fields {
		if field.Secret {
			host.Options[field.Key] = canary
		}
	}
	if maps.Equal(host.Options, t.Host.Options) {
		return skip("the provider has no secret option")
	}
	opened, err := providers.OpenWith(t.ctx, t.Definition, host)
	failures := []error{err}
	if err == nil {
		failures = []error{second(opened.List(t.ctx)), second(opened.Connect(t.ctx, canary)), opened.Close()}
	}
	for _, err := range failures {
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), canary) {
				return fmt.Errorf("an error shows the secret: %w", err)
			}
		}
	}
	return nil
}

func second[T any](_ T, err error) error { return err }
