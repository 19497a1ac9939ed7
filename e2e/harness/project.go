// Package harness gives a test a user with a scratch home and project, and
// runs the built agentbox as that user on a real engine.
//
//	p := harness.New(t).Init()
//	p.Write("note.txt", "hi")
//	assert.Equal(t, "hi", p.Sh("cat note.txt").OK())
//
// Whatever a test starts or creates through it is removed when the test ends.
package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// Project is a user at work in a folder. In and the With methods return a copy.
type Project struct {
	// Scratch holds Home, and is a place for files that belong to neither it nor Dir.
	Scratch string
	// Home is the user's $HOME.
	Home string
	// Dir is the project's root, by default ~/project.
	Dir  string
	User User

	t     testing.TB
	cwd   string
	env   []string
	stdin string
}

// New returns an empty project of a user who is not root and has never run agentbox.
func New(t testing.TB) *Project {
	t.Helper()
	return NewAs(t, DefaultUser())
}

// NewAs is New for another user. Only root can choose one.
func NewAs(t testing.TB, user User) *Project {
	t.Helper()
	scratch, err := ScratchDir()
	require.NoError(t, err)
	require.NoError(t, os.Chown(scratch, user.UID, user.GID))
	p := &Project{t: t, User: user, Scratch: scratch, Home: filepath.Join(scratch, "home")}
	p.env = Environment(p.Home, filepath.Dir(Binary(t)))
	t.Cleanup(p.removeScratch)
	t.Cleanup(p.killProgramSandboxes)
	return p.Another("project")
}

// Another returns a new, empty project of the same user, in a folder below Home.
func (p *Project) Another(dir string) *Project {
	p.t.Helper()
	other := *p
	other.Dir = filepath.Join(p.Home, dir)
	other.cwd = other.Dir
	other.Mkdir(".")
	p.t.Cleanup(other.removeSandboxes)
	return &other
}

// ID is the value of the label agentbox.project on the project's containers and volumes.
func (p *Project) ID() string { return p.User.ProjectID(p.Dir) }

// For returns the project with failures reported to a subtest.
func (p *Project) For(t testing.TB) *Project {
	changed := *p
	changed.t = t
	return &changed
}

// In returns the project with commands started in another folder.
func (p *Project) In(dir string) *Project {
	changed := *p
	changed.cwd = p.Path(dir)
	return &changed
}

// WithEnv returns the project with NAME=VALUE set in the user's shell. A bare NAME unsets it.
func (p *Project) WithEnv(variables ...string) *Project {
	changed := *p
	changed.env = slices.Clone(p.env)
	for _, variable := range variables {
		name, _, set := strings.Cut(variable, "=")
		changed.env = slices.DeleteFunc(changed.env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if set {
			changed.env = append(changed.env, variable)
		}
	}
	return &changed
}

// WithStdin returns the project with text piped to each command that runs to its end.
func (p *Project) WithStdin(text string) *Project {
	changed := *p
	changed.stdin = text
	return &changed
}

// AllPresets selects the larger of the two images that tests share. The other has no presets.
const AllPresets = "go,node,python,rust"

// Init runs `agentbox init` with no agents and these presets, and sees that their image is built.
func (p *Project) Init(presets ...string) *Project {
	p.t.Helper()
	p.initOnly(presets)
	once, _ := builtImages.LoadOrStore(strings.Join(presets, ","), new(sync.Once))
	once.(*sync.Once).Do(func() { buildImage(p.t, presets) })
	return p
}

func (p *Project) initOnly(presets []string) {
	p.t.Helper()
	p.Agentbox("init", "--yes", "--no-agents", "--preset", cmp.Or(strings.Join(presets, ","), "none")).OK()
}

var builtImages sync.Map

// buildImage keeps parallel tests, and parallel test runs, from each building the same image.
// A failure is left for each test's own run to report.
func buildImage(t testing.TB, presets []string) {
	t.Helper()
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("agentbox-test-%d-%s.lock", os.Getuid(), strings.Join(presets, ","))))
	require.NoError(t, lock.Lock())
	defer lock.Close()
	p := New(t)
	p.initOnly(presets)
	p.run(buildPatience, Binary(t), "run", "--", "true")
}

// Configure replaces local.yml and approves it.
func (p *Project) Configure(localYAML string) *Project {
	p.t.Helper()
	p.Write(".agentbox/local.yml", localYAML)
	return p.Trust()
}

// Trust approves the files in .agentbox as they are.
func (p *Project) Trust() *Project {
	p.t.Helper()
	p.Agentbox("trust", "--yes").OK()
	return p
}

// GitInit makes the project a repository on the branch main, gives the user
// an identity if there is no ~/.gitconfig, and commits the files that exist.
func (p *Project) GitInit() *Project {
	p.t.Helper()
	if !p.Exists("~/.gitconfig") {
		p.Write("~/.gitconfig", "[user]\n\tname = Test User\n\temail = user@example.com\n")
	}
	p.HostSh("git init -q -b main && git add -A && git commit -q --allow-empty -m Start").OK()
	return p
}

// Git runs the host's git, requires success, and returns its trimmed output.
func (p *Project) Git(args ...string) string {
	p.t.Helper()
	return p.Host("git", args...).OK()
}
