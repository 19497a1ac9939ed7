package agenthome

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/document"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

const (
	// keyLoginMark is a member of a login file that was made from a key. Such a file is not shared.
	keyLoginMark = "agentbox_from_key"
	maxLogin     = 64 << 10
	maxLogins    = 64
)

// agreed is a login file when the project's copy and the shared one were last made equal.
type agreed struct {
	Sandbox, Shared statcache.Stamp
	// Sums holds a checksum of each shared value, by path. It tells which side has changed.
	Sums map[string]string
}

// side is one copy of a login file.
type side struct {
	*document.Document
	info fs.FileInfo
	// values holds what is shared, by path. A refused value is present, and nil.
	values  map[string]document.Match
	changed bool
}

func (s *side) stamp() statcache.Stamp {
	if s.info == nil {
		return ""
	}
	return statcache.OfInfo(s.info)
}

func (s *side) take(key string, from *side) {
	if match, has := from.values[key]; has {
		s.Set(match.Path, match.Value)
	} else {
		s.Remove(s.values[key].Path)
	}
	s.changed = true
}

// shareLogins makes the project's login files and the shared ones agree.
// At a sandbox's start, a value that is missing was lost with the home, not logged out.
func (h *home) shareLogins(level thoroughness) {
	known := h.logins.load()
	for _, login := range h.agent.Login {
		was := known[login.File]
		if was.Sandbox != stamp(h.sandbox, login.File) || was.Shared != stamp(h.shared, h.sharedName(login)) {
			h.failed("share the login in ~/"+login.File, statefile.Locked(h.State.Cache("locks", "logins"), func() error {
				return h.shareLogin(login, was, level != restoring)
			}))
		}
	}
	h.failed("record the login", h.logins.save())
}

func (h *home) sharedName(login agent.Login) string { return path.Join(h.agent.Name, login.File) }

func (h *home) shareLogin(login agent.Login, was agreed, mayLogOut bool) error {
	var own, shared side
	var err error
	if shared.Document, shared.info, err = readDocument(h.shared, h.sharedName(login)); err != nil {
		return err
	}
	if own.Document, own.info, err = readDocument(h.sandbox, login.File); err != nil || (own.info != nil && own.info.Size() == 0) {
		if mayLogOut { // the agent is in the middle of writing it
			return nil
		}
		own.Document, _ = document.Parse(login.File, nil)
	}
	if own.Root[keyLoginMark] != nil {
		clear(own.Root)
	}
	// Deleting the agent's whole folder in one project is no logout.
	mayLogOut = mayLogOut && (own.info != nil || (path.Dir(login.File) != "." && stamp(h.sandbox, path.Dir(login.File)) != ""))
	own.values, shared.values = sharedValues(login, own.Document), sharedValues(login, shared.Document)
	now := agreed{Sandbox: own.stamp(), Sums: reconcile(&own, &shared, was.Sums, mayLogOut)}
	if shared.changed {
		if err := writeDocument(h.shared, h.sharedName(login), shared.Document); err != nil {
			return err
		}
	}
	if own.changed {
		if own.info != nil && stamp(h.sandbox, login.File) != own.stamp() {
			return nil // it has just been written, which brings another round
		}
		if len(own.Root) == 0 {
			err = h.sandbox.Remove(login.File)
		} else {
			err = writeDocument(h.sandbox, login.File, own.Document)
		}
		now.Sandbox = "unread" // the agent may write next, so a stamp taken here could hide its change
	}
	if err == nil {
		now.Shared = stamp(h.shared, h.sharedName(login))
		h.logins.set(login.File, now)
	}
	return err
}

// reconcile lets each value's changed side win, and returns the checksums that both now have.
func reconcile(own, shared *side, before map[string]string, mayLogOut bool) map[string]string {
	keys := maps.Clone(shared.values)
	maps.Copy(keys, own.values)
	sums := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		mine, present := own.values[key]
		theirs := shared.values[key]
		if present && mine.Value == nil {
			continue
		}
		ownWins := sum(mine.Value) != before[key] && (present || mayLogOut)
		if ownWins && sum(theirs.Value) != before[key] {
			// Both changed. An agent that lost a race to refresh empties its tokens; otherwise the later one holds.
			difference := filled(mine.Value) - filled(theirs.Value)
			ownWins = present && (shared.info == nil || difference > 0 || (difference == 0 && own.info.ModTime().After(shared.info.ModTime())))
		}
		switch {
		case reflect.DeepEqual(mine.Value, theirs.Value):
			sums[key] = sum(mine.Value)
		case ownWins && (len(shared.values) < maxLogins || theirs.Value != nil):
			shared.take(key, own)
			sums[key] = sum(mine.Value)
		case !ownWins:
			own.take(key, shared)
			sums[key] = sum(theirs.Value)
		}
	}
	return sums
}

// sharedValues is the filter between one project and the others.
func sharedValues(login agent.Login, content *document.Document) map[string]document.Match {
	values := map[string]document.Match{}
	for _, match := range content.Select("", login.Share...) {
		if match.Value == nil {
			continue
		}
		if login.Fields != nil {
			object, _ := match.Value.(document.Object)
			object = maps.Clone(object)
			maps.DeleteFunc(object, func(name string, _ any) bool { return !slices.Contains(login.Fields, name) })
			match.Value = object
		}
		encoded, _ := json.Marshal(match.Value)
		refused := slices.ContainsFunc(document.Strings(match.Value), func(text string) bool {
			return slices.ContainsFunc(login.Refuse, func(pattern string) bool { return document.Matches(pattern, text) })
		})
		if refused || len(encoded) > maxLogin || string(encoded) == "null" {
			match.Value = nil
		}
		if len(values) < maxLogins {
			values[match.Path.String()] = match
		}
	}
	return values
}

func sum(value any) string {
	if value == nil {
		return ""
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:12])
}

// filled counts a value's strings that are not empty.
func filled(value any) int {
	return len(slices.DeleteFunc(document.Strings(value), func(text string) bool { return text == "" }))
}

// logInWithKey keeps a login file in step with the key of a launch, for as long as there is no real login.
func (h *home) logInWithKey(login agent.Login, env []string) error {
	current, info, err := readDocument(h.sandbox, login.File)
	if err != nil || (info != nil && current.Root[keyLoginMark] == nil) {
		return nil //nolint:nilerr // the file is the agent's own, and so is the complaint about it
	}
	wanted, err := document.Parse(login.File, login.FromKey.Render(env))
	if err != nil {
		return err
	}
	if len(wanted.Root) == 0 {
		if err := h.sandbox.Remove(login.File); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	wanted.Root[keyLoginMark] = true
	return writeDocument(h.sandbox, login.File, wanted)
}
