// Package tcp carries frames between hosts.
//
// Two ranks share one connection, which is made when either first sends
// (call.go), and more if long messages go faster for it (stripe.go). The caller's
// own thread reads and writes the sockets without blocking, and Go's poller never
// sees them: a thread that sleeps on a socket costs its sender a wake-up for each
// frame. Only when the caller stops polling does a watcher take over (watch.go).
package tcp

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Config is what a Network is made from.
type Config struct {
	Rank, Size int
	Party      *connect.Party
	Listener   *connect.Listener // which the network takes over

	// Lookup returns the name of a rank's host, and the rank's addresses.
	Lookup func(ctx context.Context, rank int) (host string, addresses []string, err error)

	// Plaintext drops the encryption once a connection has proved the key.
	Plaintext bool
}

// A Network is one rank's [transport.Network].
type Network struct {
	Config
	owner   transport.Owner
	ctx     context.Context // ends with Close
	cancel  func()
	epoch   time.Time
	poller  *poller
	watcher watcher
	calls   calls
	inbox   inbox

	peers   transport.Table[peer]
	streams []*stream
	open    int // streams that have not been closed

	sender
	receiver
	listening bool // for silence; see checkSilence
	finishing atomic.Bool
}

// A peer is a rank that this one has sent to or been called by.
type peer struct {
	rank int
	main *stream // nil until it is connected
	stripes
}

// New returns a network that has no connection yet.
func New(config Config) (*Network, error) {
	poller, err := newPoller()
	if err != nil {
		return nil, fmt.Errorf("preparing to poll sockets: %w", err)
	}
	n := &Network{Config: config, epoch: time.Now(), poller: poller, peers: transport.NewTable[peer](config.Size)}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.watcher.poller, n.watcher.nudge = poller, make(chan struct{}, 1)
	n.calls.calling, n.calls.stripes = make(map[int]bool), make(map[int]int)
	return n, nil
}

// Start implements [transport.Network].
func (n *Network) Start(owner transport.Owner) {
	n.owner = owner
	go n.watcher.watch(n.ctx, owner.Wake)
	go n.answerCalls()
}

func (n *Network) now() time.Duration { return time.Since(n.epoch) }

// Arm implements [transport.Network].
func (n *Network) Arm() {
	n.expected = nil
	n.watcher.arm()
}

// Disarm implements [transport.Network].
func (n *Network) Disarm() { n.watcher.armed.Store(false) }

// Finish implements [transport.Network]. A socket that is closed with unread
// bytes resets its connection, which destroys those on their way to the peer.
// So each side says goodbye, and closes once it has heard the other's.
func (n *Network) Finish() bool {
	n.finishing.Store(true)
	for _, s := range n.streams {
		if !s.closed && !s.saidGoodbye {
			s.held, s.saidGoodbye = appendGoodbye(s.held), true
			n.push(s, nil)
		}
		if s.heardGoodbye && len(s.unsent) == 0 && s.socket.flushed() {
			n.closeStream(s)
		}
	}
	return n.open == 0 && !n.inbox.filled.Load()
}

// Close implements [transport.Network].
func (n *Network) Close() {
	if n.ctx.Err() != nil {
		return
	}
	n.finishing.Store(true)
	n.inbox.close()
	for _, s := range n.streams {
		n.closeStream(s)
	}
	n.cancel() // after which the watcher closes the poller
	n.poller.interrupt()
	n.Listener.Close()
}

// An inbox brings work from other goroutines to the caller of Receive.
type inbox struct {
	filled atomic.Bool
	mu     sync.Mutex
	work   []func()
	closed bool
}

// post has the next Receive or Close call f, and reports false after Close.
func (n *Network) post(f func()) bool {
	b := &n.inbox
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.work = append(b.work, f)
		b.filled.Store(true)
		n.owner.Wake()
	}
	return !b.closed
}

func (b *inbox) run() {
	b.mu.Lock()
	work := b.work
	b.work = nil
	b.filled.Store(false)
	b.mu.Unlock()
	for _, f := range work {
		f()
	}
}

func (b *inbox) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	b.run()
}
