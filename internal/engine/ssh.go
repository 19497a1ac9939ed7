package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/docker/cli/cli/connhelper/commandconn"
	"github.com/docker/cli/cli/connhelper/ssh"
	"github.com/docker/docker/client"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// sshDialer runs the user's ssh once for each connection, as the docker command does, but never lets it ask
// anything: a supervisor has nobody to answer.
type sshDialer struct {
	args []string
	// complaint is what the last ssh that failed has printed. Docker's client drops it from some errors.
	complaint atomic.Pointer[string]
}

func newSSHDialer(host string) (*sshDialer, error) {
	spec, err := ssh.ParseURL(host)
	if err != nil {
		return nil, err
	}
	remote := []string{"docker", "system", "dial-stdio"}
	if strings.Trim(spec.Path, "/") != "" {
		remote = []string{"docker", "--host=unix://" + spec.Path, "system", "dial-stdio"}
	}
	// Without keep-alives, a connection that died while the laptop slept would hang its sandbox.
	args, err := spec.Command([]string{"-T", "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=15"}, remote...)
	// The variable also reaches the ssh of a ProxyJump, which options do not.
	return &sshDialer{args: append([]string{"SSH_ASKPASS_REQUIRE=never", "ssh"}, args...)}, err
}

func (d *sshDialer) client() (client.APIClient, error) {
	return client.NewClientWithOpts(
		client.WithHost(anyOrigin),
		// After the host, which gives a transport the environment's proxy.
		client.WithHTTPClient(&http.Client{Transport: &http.Transport{}, CheckRedirect: client.CheckRedirect}),
		client.WithDialContext(d.dial), client.WithVersionFromEnv(), client.WithAPIVersionNegotiation(),
	)
}

func (d *sshDialer) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := commandconn.New(ctx, "env", d.args...)
	if err != nil {
		return nil, err
	}
	return sshConn{conn, d}, nil
}

// explain returns nil unless ssh itself has failed.
func (d *sshDialer) explain(host string) error {
	if d == nil || d.complaint.Load() == nil {
		return nil
	}
	said := *d.complaint.Load()
	next := "check that `ssh` logs in there without asking anything"
	switch {
	case strings.Contains(said, "Host key verification failed"):
		next = "log in once with `ssh`, to check the host's key"
	case strings.Contains(said, "Permission denied ("):
		next = "agentbox cannot ask for a password, so add a key that the host accepts to your ssh-agent"
	case strings.Contains(said, "docker: ") && strings.Contains(said, "not found"), strings.Contains(said, "not found: docker"):
		next = "install Docker there, on the PATH of a shell that is not interactive"
	case strings.Contains(said, "dial unix"), strings.Contains(said, "Docker daemon"):
		next = "check that Docker runs there, and that your account may use it"
	}
	return fmt.Errorf("cannot reach the Docker engine at %s: %s; %s", host, strings.ReplaceAll(said, "; ", ", "), next)
}

type sshConn struct {
	net.Conn
	dialer *sshDialer
}

func (c sshConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	return n, c.noted(err)
}

func (c sshConn) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data)
	return n, c.noted(err)
}

// Close does not wait for ssh's stderr to end, which the master of a shared connection holds for as long as the far side answers.
func (c sshConn) Close() error {
	go c.Conn.Close()
	return nil
}

// noted keeps of commandconn's long error what ssh said.
func (c sshConn) noted(err error) error {
	if err == nil {
		return nil
	}
	_, said, failed := strings.Cut(err.Error(), "stderr=")
	if said = ui.OneLine(strings.Join(strings.Fields(strings.ReplaceAll(said, "@@", "")), " ")); !failed || said == "" {
		return err
	}
	c.dialer.complaint.Store(&said)
	return errors.New(said)
}
