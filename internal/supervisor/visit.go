package supervisor

import (
	"fmt"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// visit is one session, as concerns see it. They run side by side, so they change it only through its methods.
type visit struct {
	// hostEnv is the environment of the shell that the session came from.
	hostEnv []string
	// terminal is true if the session's notices go to one.
	terminal bool
	// last is true at the detach that ends the sandbox.
	last bool
	// unseen is true at a detach whose notices nobody reads.
	unseen bool
	// prepare is a command that the session runs first. Only one concern sets it.
	prepare []string

	mutex     sync.Mutex
	env       []string
	notices   []string
	questions []wire.Question
	onYes     []func() ([]string, error)
	atDetach  []func()
}

// setEnv adds NAME=VALUE entries to the session's variables.
func (v *visit) setEnv(entries ...string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.env = append(v.env, entries...)
}

func (v *visit) notify(format string, args ...any) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.notices = append(v.notices, fmt.Sprintf(format, args...))
}

// ask puts a question to the user at detach. onYes returns what to tell them.
func (v *visit) ask(question wire.Question, onYes func() ([]string, error)) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	question.ID = len(v.questions)
	v.questions, v.onYes = append(v.questions, question), append(v.onYes, onYes)
}

// later runs work at this session's detach, with what attach knew.
func (v *visit) later(work func()) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.atDetach = append(v.atDetach, work)
}

func (v *visit) takeNotices() []string {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	notices := v.notices
	v.notices = nil
	return notices
}
