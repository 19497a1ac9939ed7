package launch

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Options are the flags and arguments of `agentbox run`.
type Options struct {
	New          bool
	Container    string
	Worktree     string
	Detach       bool
	Build        bool
	BuildNoCache bool
	Env          []string
	User         string
	Command      []string
	// Dir, if set, stands in for the working directory.
	Dir string
}

// Bind declares the flags. The command's own flags start at its name, with or without "--".
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.SetInterspersed(false)
	flags.BoolVar(&o.New, "new", false, "start another sandbox, even if one is running")
	flags.StringVar(&o.Container, "container", "", "join the sandbox whose name or `ID` starts like this")
	flags.Func("worktree", "work on the branch `NAME`, in a git worktree and a sandbox of its own", func(name string) error {
		o.Worktree = name
		return worktree.CheckName(name)
	})
	flags.BoolVarP(&o.Detach, "detach", "d", false, "leave the command running, and print its id for \"agentbox attach\"")
	flags.BoolVar(&o.Build, "build", false, "build the image, and start another sandbox")
	flags.BoolVar(&o.BuildNoCache, "build-no-cache", false, "like --build, without Docker's layer cache")
	flags.StringArrayVarP(&o.Env, "env", "e", nil, "set `K=V` for the command; K alone copies the host's value")
	flags.StringVar(&o.User, "user", "", "`root` runs the command as root, to install something in a live sandbox")
}

func (o *Options) startsNew() bool { return o.New || o.Build || o.BuildNoCache }

func (o *Options) user() string {
	if o.User == wire.Root || o.User == "0" {
		return wire.Root
	}
	return ""
}

func (o *Options) check() error {
	var err error
	switch {
	case o.Container != "" && o.startsNew():
		err = errors.New("--container joins a running sandbox, while --new and the build flags start another; use one or the other")
	case o.User != "" && o.user() == "" && o.User != strconv.Itoa(os.Getuid()):
		err = fmt.Errorf("--user %s: a command runs as you, or as root; leave the flag out or use --user root", o.User)
	}
	if err != nil {
		return ui.UsageError{Err: err}
	}
	o.Env, err = session.Variables(o.Env)
	return err
}
