package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
)

// hostServer has the addresses at which a sandbox and a container on the bridge reach one server of ours.
type hostServer struct{ forSandbox, forBridge string }

// withServer serves on the loopback, which the project's config then lists, and on the host's end of Docker's bridge.
func (w *workspace) withServer(handler http.Handler, use func(hostServer) error) error {
	var bridge struct {
		IPAM struct {
			Config []struct{ Subnet, Gateway string }
		}
	}
	if err := w.engine.call("GET", "/networks/bridge", nil, &bridge); err != nil || len(bridge.IPAM.Config) == 0 {
		return errors.Join(err, errors.New("the engine names no address for its bridge; leave this scene out"))
	}
	gateway := bridge.IPAM.Config[0].Gateway
	// Until its first restart, Docker 20.10 names only the subnet.
	if subnet, err := netip.ParsePrefix(bridge.IPAM.Config[0].Subnet); gateway == "" && err == nil {
		gateway = subnet.Addr().Next().String()
	}
	server := &http.Server{Handler: handler} //nolint:gosec // only our own clients connect
	defer server.Close()
	var addresses []*net.TCPAddr
	for _, host := range []string{"127.0.0.1", gateway} {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
		if err != nil {
			return fmt.Errorf("this scene needs an engine on this machine's own network: %w", err)
		}
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		addresses = append(addresses, listener.Addr().(*net.TCPAddr))
	}
	// A file of its own, so that the other scenes have the default settings in any order.
	overlay, trust := filepath.Join(w.dir, ".agentbox", "server.yml"), w.agentbox("trust", "--yes")
	err := os.WriteFile(overlay, fmt.Appendf(nil, "x-agentbox: {network: {host_ports: [%d]}}\n", addresses[0].Port), 0o644)
	if err = errors.Join(err, trust()); err == nil {
		err = use(hostServer{"http://" + addresses[0].String(), "http://" + addresses[1].String()})
	}
	return errors.Join(err, os.Remove(overlay), trust())
}

// Each script gets the mirror's address and a number, and starts with an empty folder and no cache.
const (
	inScratch   = `mkdir /tmp/install && cd /tmp/install && `
	cleanScript = `[ ! -e /tmp/install ] || { chmod -R u+w /tmp/install; rm -r /tmp/install; }`
	npmScript   = inScratch + `npm install --registry $1 --cache cache --no-audit --no-fund --no-update-notifier $(seq -f package%g $2)`
	goScript    = inScratch + `{ echo 'module app'; echo 'go 1.21'; seq -f 'require example.com/module%g v1.0.0' $2; } >go.mod &&
		GOPROXY=$1 GOSUMDB=off GOMODCACHE=$PWD/cache go mod download && test -d cache/example.com/module$2@v1.0.0`
	curlScript = `curl -fsS -H 'Connection: close' "$1/package1?[1-$2]" >/dev/null`
)

func measureNetwork(w *workspace) error {
	return w.withServer(newMirror(w.scaled(packages)), func(server hostServer) error {
		fetch := func(what, script string, count int) job {
			bash := func(script, mirror string) job {
				return w.inBoth(what, "bash", "-c", script, "bash", mirror, strconv.Itoa(w.scaled(count)))
			}
			j, clean := bash(script, server.forSandbox), bash(cleanScript, "")
			j.theirs[0] = way{name: "a container on the bridge", run: bash(script, server.forBridge).theirs[0].run, prepare: clean.theirs[0].run}
			j.ours[0].prepare = clean.ours[0].run
			return j.times(slowRounds)
		}
		return w.withBoth(w.race(
			fetch("`npm install`", npmScript, packages),
			fetch("`go mod download`", goScript, packages),
			fetch("Connections in a row", curlScript, connections),
			alone("`net log`", w.agentbox("net", "log")),
		))
	})
}
