package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/client-go/util/exec"

	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// No image holds the guest, so an init container waits until it has been written to a volume of the pod.
const (
	awaitGuest = `trap 'exit 1' TERM; until [ -e ` + wire.GuestPath + ` ]; do sleep 0.05; done`
	// receiveGuest takes the size as $1, since the end of the input does not tell a whole transfer from a broken one.
	receiveGuest = `new=` + wire.GuestPath + `.new; head -c "$1" >$new && [ $(wc -c <$new) -eq "$1" ] && chmod 555 $new && exec mv $new ` + wire.GuestPath
)

// loadGuest sends the guest for the node's processor to a running loader.
func (c *cluster) loadGuest(ctx context.Context, pod string) error {
	machine, err := c.inLoader(ctx, pod, strings.NewReader("\n"), "sh", "-c", "read _; uname -m")
	if err != nil {
		return err
	}
	arch := guestbin.Arch(machine)
	if arch == "" {
		return &provider.Error{Code: provider.CodeCreate, Message: fmt.Sprintf("the pod's node has the processor %.40q", machine), Suggestion: "use amd64 or arm64 nodes"}
	}
	path := guestbin.Path(c.host.State, arch)
	if err := guestbin.Ensure(ctx, path, arch, c.host.Streams); err != nil {
		return err
	}
	guest, err := os.Open(path)
	if err != nil {
		return err
	}
	defer guest.Close()
	info, err := guest.Stat()
	if err != nil {
		return err
	}
	_, err = c.inLoader(ctx, pod, guest, "sh", "-c", receiveGuest, "sh", strconv.FormatInt(info.Size(), 10))
	if exit := exec.ExitError(nil); errors.As(err, &exit) && exit.ExitStatus() == 128+int(syscall.SIGKILL) {
		return nil // the loader may end first, and the pod's status then tells how
	}
	return err
}

func (c *cluster) inLoader(ctx context.Context, pod string, stdin io.Reader, argv ...string) (string, error) {
	var stdout, stderr head
	err := c.run(ctx, command{pod: pod, container: loaderContainer, argv: argv}, stdin, &stdout, &stderr)
	if errors.As(err, new(exec.ExitError)) {
		failure := badLoader(stderr.String() + " (" + err.Error() + ")")
		failure.Cause = err
		return "", failure
	}
	return stdout.String(), c.explain("copy the guest into the pod", err)
}

func badLoader(why string) *provider.Error {
	return &provider.Error{
		Code: provider.CodeCreate, Message: "the pod cannot load the guest: " + said(why),
		Suggestion: "set the option image to one with sh and the usual tools, for the node's processor, and allow enough memory",
	}
}
