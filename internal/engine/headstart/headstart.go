// Package headstart has the engine create and start a sandbox's container while
// its supervisor is still initialising, by repeating the project's last request.
//
// Nothing runs in that container but the guest, which waits to be booted. It is
// used if Compose then arrives at the same request, byte for byte, and removed if not.
//
// A start also mounts the host's paths, before any guard watches them. So the
// container is only created, unless those paths are as the last sandbox found
// them and no other sandbox runs that could swap one. Both must still hold when
// the guards have taken over.
package headstart

import (
	"encoding/json"
	"net"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Options describe the sandbox that is starting.
type Options struct {
	Dir  state.ProjectDir
	Name string
	// ConfigDigest must be the last sandbox's: an edited config may not be approved.
	ConfigDigest string
	// Alone reports whether no other sandbox is running.
	Alone func() bool
}

// record is what a sandbox leaves for the next.
type record struct {
	Request Request
	Places  []place
}

// Attempt is a container under way.
type Attempt struct {
	Options
	// The fields below are set when prepared is closed.
	prepared chan struct{}
	last     record
	id       string
	// These are set if a start was asked for. started returns its outcome.
	channel net.Conn
	held    heldFiles
	started func() error
}

// Begin repeats the project's last request, if there is one.
func Begin(options Options) *Attempt {
	a := &Attempt{Options: options, prepared: make(chan struct{})}
	go func() {
		defer close(a.prepared)
		if a.create() && a.Alone() {
			a.start()
		}
	}()
	return a
}

func (a *Attempt) create() bool {
	last, known := statcache.Load[record](a.Dir.LastContainer(), a.ConfigDigest)
	if !known || !last.Request.volumesExist() {
		return false
	}
	a.last = last
	reply, err := last.Request.call("POST", "/containers/create?name="+a.Name, last.Request.Body)
	var created struct{ ID string }
	if err == nil && json.Unmarshal(reply, &created) == nil {
		a.id = created.ID
	}
	return a.id != ""
}

func (a *Attempt) start() {
	request := a.last.Request
	held := hold(request.HostPaths)
	if !held.areAt(a.last.Places) {
		held.release()
		return
	}
	channel, err := request.attach(a.id)
	if err != nil {
		held.release()
		return
	}
	path := "/containers/" + a.id + "/start"
	a.channel, a.held, a.started = channel, held, sync.OnceValue(func() error {
		_, err := request.call("POST", path, nil)
		return err
	})
	go a.started() //nolint:errcheck // later calls return the same
}

// Claim returns the container's id if it is what this request would make now.
// Otherwise it frees the name. It keeps the request for the next time.
func (a *Attempt) Claim(request Request) (id string, ok bool) {
	<-a.prepared
	now := hold(request.HostPaths)
	defer now.release()
	repeated := request.equal(a.last.Request)
	if !repeated || !now.areAt(a.last.Places) {
		// A cache that cannot be written only costs time.
		_ = statcache.Store(a.Dir.LastContainer(), a.ConfigDigest, nil, record{request, now.places()})
	}
	mountsHold := a.channel == nil || slices.EqualFunc(a.held, now, heldFile.isSame) && a.Alone()
	if a.id == "" || !repeated || !mountsHold {
		a.Discard()
		return "", false
	}
	a.held.release()
	id, a.id = a.id, ""
	return id, true
}

// Started returns the standard files of the container that was claimed, and a
// function that awaits the end of its start. Both are nil if it was only created.
func (a *Attempt) Started() (channel net.Conn, await func() error) { return a.channel, a.started }

// Discard removes the container, unless it was claimed.
func (a *Attempt) Discard() {
	if <-a.prepared; a.id == "" {
		return
	}
	if a.channel != nil {
		_ = a.started()
		defer a.channel.Close() // afterwards, or the engine's own removal would get in the way
	}
	a.last.Request.remove(a.id)
	a.held.release()
	a.id, a.channel, a.started = "", nil, nil
}
