//go:build linux

// Package guest runs inside a sandbox. As its first process it sets the
// container up, runs and reaps every session, answers DNS and passes outbound
// connections to the supervisor. It decides nothing about what is allowed.
package guest

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/heap"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	maxCores = 4
	// spareThreads covers maxCores plus the system calls that can block at once.
	spareThreads = 20
)

type guest struct {
	link      atomic.Pointer[wire.Link]
	children  *children
	processes processes
	agents    runningAgents
	deadline  *time.Timer
	booted    atomic.Bool
	// config, groups and powers are set by boot, before any other call.
	config wire.Boot
	groups []uint32
	powers powers

	hostPorts sync.Map // port → struct{}
}

func newGuest() *guest {
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxCores))
	heap.ReturnAfterBursts()
	// Caught, not ignored: sessions would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT)
	return &guest{children: watchChildren()}
}

// serve answers the supervisor until the channel ends, and the container with it.
func serve() error {
	conn, err := newStdioConn()
	if err != nil {
		return err
	}
	g := newGuest()
	g.waitUntil(g.answer(conn).Done())
	return nil
}

// waitUntil ends every process when done is closed, or when the engine stops the container.
func (g *guest) waitUntil(done <-chan struct{}) {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	select {
	case <-done:
	case <-stop:
	}
	g.children.endAll()
}

// answer makes conn the channel.
func (g *guest) answer(conn net.Conn) *wire.Link {
	link := wire.NewLink(conn, wire.Callee, wire.MaxFrame)
	if earlier := g.link.Swap(link); earlier != nil {
		_ = earlier.Close()
	}
	handlers := g.handlers()
	handlers[wire.OpShortcut] = g.shortcut(link)
	go link.Serve(handlers)
	return link
}

func (g *guest) handlers() wire.Handlers {
	return wire.Handlers{
		wire.OpBoot:     wire.Unary(g.boot),
		wire.OpHostPort: wire.Unary(func(port uint16) (any, error) { return nil, g.listenForHost(port) }),
		wire.OpConnect:  wire.Streaming(connect),
		wire.OpEndAll:   wire.Unary(func(any) (any, error) { g.children.endAll(); return nil, nil }),
		wire.OpFreeze:   wire.Unary(func(frozen bool) (any, error) { g.children.freeze(frozen); return nil, nil }),
		wire.OpFiles:    wire.Unary(func(files []wire.File) (any, error) { return nil, writeFiles(files) }),
		wire.OpUsage:    wire.Unary(readUsage),
		wire.OpDeadline: wire.Unary(g.setDeadline),

		wire.OpAgentInFront: wire.Unary(g.agents.inFront),

		wire.OpExec:      wire.Streaming(g.exec),
		wire.OpFollow:    wire.Streaming(g.follow),
		wire.OpInput:     wire.Streaming(g.input),
		wire.OpControl:   wire.Unary(g.control),
		wire.OpProcesses: wire.Streaming(g.listProcesses),

		wire.OpReadFile:  g.fileOp(readFile),
		wire.OpWriteFile: g.fileOp(receiveFile),
		wire.OpStat:      g.fileOp(stat),
		wire.OpList:      g.fileOp(list),
		wire.OpMakeDir:   g.fileOp(makeDir),
		wire.OpMove:      g.fileOp(move),
		wire.OpRemove:    g.fileOp(remove),
		wire.OpPack:      g.fileOp(pack),
		wire.OpUnpack:    g.fileOp(unpack),
		wire.OpWatch:     wire.Streaming(g.watch),
		wire.OpTransfer:  wire.Streaming(g.transfer),
	}
}

// reserveThreads leaves idle threads with the runtime, which would abort if it
// needed a new one while the sandbox is at its process limit.
func reserveThreads() {
	var held sync.WaitGroup
	held.Add(spareThreads)
	for range spareThreads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		}()
	}
	held.Wait()
}

// stdioConn is the channel as yamux needs it. It never uses addresses.
type stdioConn struct {
	net.Conn
	in, out *os.File
}

func newStdioConn() (net.Conn, error) {
	// Non-blocking files wait in the runtime's poller, not in a thread each.
	if err := errors.Join(syscall.SetNonblock(0, true), syscall.SetNonblock(1, true)); err != nil {
		return nil, err
	}
	return stdioConn{in: os.NewFile(0, "stdin"), out: os.NewFile(1, "stdout")}, nil
}

func (c stdioConn) Read(data []byte) (int, error)  { return c.in.Read(data) }
func (c stdioConn) Write(data []byte) (int, error) { return c.out.Write(data) }
func (c stdioConn) Close() error                   { return errors.Join(c.in.Close(), c.out.Close()) }
func (stdioConn) SetWriteDeadline(time.Time) error { return nil }
