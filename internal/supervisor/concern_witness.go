package supervisor

import (
	"context"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentbox-cli/agentbox/internal/guard/witness"
)

const (
	// witnessDelay spares a short command on a terminal the helper container.
	witnessDelay = 500 * time.Millisecond
	// witnessMemory is how long after a new secret file a project's sandboxes start with a witness.
	witnessMemory = 30 * 24 * time.Hour
	witnessLimit  = time.Minute
)

// authorship tells the secret files that the sandbox writes from the user's. That takes
// a helper container, so it begins only where somebody is at work, or the project needed it before.
type authorship struct {
	once    sync.Once
	witness atomic.Pointer[witness.Witness]
}

func (s *supervisor) witnessMarker() string {
	return s.State.Project(s.Project.ID).Path("needs-witness")
}

// startWitness returns when the sandbox's writes are followed, or cannot be.
func (s *supervisor) startWitness() {
	s.authorship.once.Do(func() {
		if !witness.Supported || s.host.Engine.Rootless || s.ctx.Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(s.ctx, witnessLimit)
		defer cancel()
		w, err := witness.Open(ctx, func(ctx context.Context, socket string) error {
			return s.engine.Witness(ctx, s.name, s.host.Guest, s.Project.Root, socket)
		})
		if s.authorship.witness.Store(w); err != nil && s.ctx.Err() == nil {
			log.Printf("secret files that the sandbox writes will be hidden too: %v", err)
		}
	})
}

// sandboxWrote is asked about each new secret file.
func (s *supervisor) sandboxWrote(version witness.Version) bool {
	w := s.authorship.witness.Load()
	wrote := w != nil && w.Wrote(version)
	if w == nil || wrote {
		// Without the marker, the next sandbox only starts its witness later.
		_ = os.WriteFile(s.witnessMarker(), nil, 0o600)
	}
	if w == nil {
		go s.startWitness()
	}
	return wrote
}

// witnessWrites starts the witness when it is likely to be needed.
func witnessWrites(s *supervisor) (concern, error) {
	return concern{
		ready: func() error {
			if info, err := os.Stat(s.witnessMarker()); err == nil && time.Since(info.ModTime()) < witnessMemory {
				s.startWitness()
			}
			return nil
		},
		attach: func(v *visit) error {
			if v.terminal {
				time.AfterFunc(witnessDelay, s.startWitness)
			}
			return nil
		},
		end: func() {
			s.authorship.once.Do(func() {}) // waits for a helper that is under way
			if w := s.authorship.witness.Load(); w != nil {
				w.Close()
			}
		},
	}, nil
}
