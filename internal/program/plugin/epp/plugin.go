// Package epp runs a provider plugin as a child process, and talks to it in EPP/1: JSON-RPC on its stdin and stdout.
// The plugin is trusted with the user's rights, but not to behave: every wait and every buffer here is bounded.
package epp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Plugin is what it takes to start one.
type Plugin struct {
	Manifest *manifest.Manifest
	// Root holds its files, and DataDir its state. Both are absolute.
	Root, DataDir string
	// Verify, if set, is called before each start of its process.
	Verify func() error
}

// client is a plugin as a provider.Provider. It replaces a process that has crashed or hung, and never repeats a call.
type client struct {
	Plugin
	voice
	host     provider.Host
	features []provider.Feature

	// life ends at Close, and with it all commands.
	life context.Context
	end  context.CancelFunc
	// starting is held while current is looked at or replaced.
	starting chan struct{}
	current  *conn

	mu                  sync.Mutex
	commands, processes sync.WaitGroup
	// stopping tells the processes to stop, once the commands have had their last word.
	stopping chan struct{}
	stop     func()
}

// params are the parameters of a call.
type params map[string]any

var errClosed = errors.New("the connection to the plugin is closed; open it again")

// Open starts the plugin and shakes hands with it. Close leaves no process.
func Open(ctx context.Context, plugin Plugin, host provider.Host) (provider.Provider, error) {
	c := &client{Plugin: plugin, host: host, starting: make(chan struct{}, 1), stopping: make(chan struct{})}
	c.voice = voice{id: plugin.Manifest.Provider.ID, secrets: spellings(provider.SecretsOf(plugin.Manifest.Definition().Fields, host.Options))}
	c.life, c.end = context.WithCancel(context.WithoutCancel(ctx))
	c.stop = sync.OnceFunc(func() { close(c.stopping) })
	var err error
	if c.current, c.features, err = c.launch(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *client) Features() []provider.Feature { return slices.Clone(c.features) }

func (c *client) has(feature provider.Feature) bool { return slices.Contains(c.features, feature) }

func (c *client) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.commands.Wait()
	c.stop()
	c.processes.Wait()
	return nil
}

// enter makes Close wait for a piece of work, or fails if it is too late for that.
func (c *client) enter(work *sync.WaitGroup) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return errClosed
	}
	work.Add(1)
	return nil
}

// connFor returns a process that can take a call of that feature.
func (c *client) connFor(ctx context.Context, feature provider.Feature) (*conn, error) {
	if !c.has(feature) {
		return nil, provider.Unsupported(feature)
	}
	select {
	case c.starting <- struct{}{}:
		defer func() { <-c.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !c.current.usable() {
		fresh, _, err := c.launch(ctx)
		if err != nil {
			return nil, err
		}
		c.current = fresh
	}
	return c.current, nil
}

func (c *client) call(ctx context.Context, feature provider.Feature, method string, in params, result any) error {
	conn, err := c.connFor(ctx, feature)
	if err != nil {
		return err
	}
	return conn.call(ctx, request{method: method, params: in}, result)
}

// launch starts a process, and returns the features that both its manifest and its handshake name.
func (c *client) launch(ctx context.Context) (*conn, []provider.Feature, error) {
	if c.Verify != nil {
		if err := c.Verify(); err != nil {
			return nil, nil, err
		}
	}
	if err := c.enter(&c.processes); err != nil {
		return nil, nil, err
	}
	m := c.Manifest
	child, err := startChild(m.Argv(c.Root), c.DataDir, environment(m.Security.EnvPassthrough, c.DataDir))
	if err != nil {
		c.processes.Done()
		return nil, nil, c.fault(provider.CodeProcess, "cannot start: "+c.quote(err.Error()), "install the program that its manifest names in runtime.command")
	}
	conn := newConn(child, c.voice, time.Duration(m.Runtime.CallTimeoutMS)*time.Millisecond, c.log)
	go func() {
		defer c.processes.Done()
		conn.live(c.stopping)
	}()
	features, err := c.shakeHands(ctx, conn)
	if err != nil {
		conn.fail(err)
		return nil, nil, err
	}
	return conn, features, nil
}

func (c *client) shakeHands(ctx context.Context, conn *conn) ([]provider.Feature, error) {
	m := c.Manifest
	core := params{"http_timeout": 30, "max_retries": 3}
	for _, key := range m.Core.Inherit {
		if value, set := c.host.Options[key]; set {
			core[key] = value
		}
	}
	var reply struct {
		Protocol text
		Features []provider.Feature
	}
	err := conn.call(ctx, request{method: "initialize", timeout: time.Duration(m.Runtime.StartupTimeoutMS) * time.Millisecond, params: params{
		"protocol": manifest.Protocol, "host": params{"name": "abx", "version": manifest.Level}, "provider_id": m.Provider.ID,
		"config": c.config(true), "core": core, "locale": "en", "data_dir": c.DataDir,
	}}, &reply)
	if err != nil {
		return nil, err
	}
	if reply.Protocol != manifest.Protocol {
		problem := fmt.Sprintf("speaks the protocol %q, and agentbox speaks %s", conn.quote(string(reply.Protocol)), manifest.Protocol)
		return nil, conn.fault(provider.CodeVersion, problem, "install a version of the plugin that speaks it")
	}
	return slices.DeleteFunc(slices.Clone(m.Features.Supported), func(feature provider.Feature) bool {
		// EPP has no call that runs code.
		return feature == provider.FeatureCode || len(reply.Features) > 0 && !slices.Contains(reply.Features, feature)
	}), nil
}

// config gives each option that has a value its JSON type.
func (c *client) config(withSecrets bool) params {
	config := params{}
	for key, field := range c.Manifest.Config.Fields {
		value, set := c.host.Options[key]
		if !set || field.Secret && !withSecrets {
			continue
		}
		config[key] = value
		if slices.Contains([]provider.FieldType{provider.TypeInt, provider.TypeFloat, provider.TypeBool}, provider.FieldType(field.Type)) {
			config[key] = json.RawMessage(value)
		}
	}
	return config
}

func (c *client) log(message string) {
	if c.host.Verbose {
		c.notice("says: %s", message)
	}
}

func (c *client) notice(format string, args ...any) {
	c.host.Streams.Notice("the plugin %s %s", c.id, fmt.Sprintf(format, args...))
}
