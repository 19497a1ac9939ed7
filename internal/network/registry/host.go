package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const clientPatience = 15 * time.Second

// Host asks the package managers of the user's machine.
type Host struct {
	State state.Dir
	// Project is the root of the project, from which nothing is run or read.
	Project string
}

// ask runs each question, and returns the answers of those that have one.
func (h Host) ask(ctx context.Context, client preset.Client, topic string, questions map[string]string) map[string]string {
	program := h.find(client.Program)
	if program == "" {
		return nil
	}
	key, sources := dependencies(client, program, questions)
	file := h.State.Cache("registries", client.Program+"-"+topic+".json")
	if answers, ok := statcache.Load[map[string]string](file, key); ok {
		return answers
	}

	ctx, cancel := context.WithTimeout(ctx, clientPatience)
	defer cancel()
	answers := map[string]string{}
	var mutex sync.Mutex
	var asking sync.WaitGroup
	for name, script := range questions {
		asking.Go(func() {
			// Clients report a setting that is not there as a failure.
			output, err := hostcmd.Shell(ctx, h.Project, os.Environ(), script).Output()
			if answer := withoutCredentials(strings.TrimSpace(string(output))); err == nil && answer != "" {
				mutex.Lock()
				defer mutex.Unlock()
				answers[name] = answer
			}
		})
	}
	asking.Wait()
	if ctx.Err() == nil {
		_ = statcache.Store(file, key, sources, answers) // a cache that cannot be written only costs time
	}
	return answers
}

func (h Host) find(program string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if file := filepath.Join(dir, program); statcache.Of(file) != "" && !hostcmd.Steerable(h.Project, dir) {
			return file
		}
	}
	return ""
}

// dependencies returns what a client's answers hold for. The key is a hash, since variables may be secret.
func dependencies(client preset.Client, program string, questions map[string]string) (key string, sources statcache.Sources) {
	home, _ := os.UserHomeDir()
	sources = statcache.Sources{}
	sources.Add(program)
	var variables []string
	for _, read := range client.Reads {
		if strings.Contains(read, "/") {
			sources.Add(os.ExpandEnv(strings.Replace(read, "~", home, 1)))
			continue
		}
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			if matches, _ := path.Match(read, name); matches {
				variables = append(variables, entry)
				if info, err := os.Stat(value); err == nil && info.Mode().IsRegular() {
					sources.Add(value) // a settings file that was moved
				}
			}
		}
	}
	slices.Sort(variables)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, program, home, variables, questions))), sources
}
