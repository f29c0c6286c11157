package wireup

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A host serves the connections of one job's processes.
type host struct {
	events chan<- Event
	cores  int
	memory *os.File      // nil for a single process
	joined []atomic.Bool // by rank
	tasks  sync.WaitGroup
}

func (s *Server) listen() error {
	h := &host{events: s.events, cores: UsableCores(), joined: make([]atomic.Bool, 1)}
	if s.job.size > 1 && !s.job.goroutines {
		h.joined = make([]atomic.Bool, s.job.size)
		var err error
		if h.memory, err = newMemory(); err != nil {
			return err
		}
	}
	// The name need only be unique: any user can list abstract sockets.
	s.job.socket = fmt.Sprintf("parley-%016x%016x", rand.Uint64(), rand.Uint64())
	listener, err := listenAt(s.job.socket)
	if err != nil {
		h.memory.Close()
		return fmt.Errorf("listening for ranks: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	h.tasks.Go(func() { h.accept(ctx, listener) })
	s.stop = func() {
		cancel()
		listener.close()
		h.tasks.Wait()
		h.memory.Close()
	}
	return nil
}

// newMemory returns an empty anonymous file. It cannot shrink, so no rank can
// pull mapped pages from under another.
func newMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("parley", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", err)
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("sealing shared memory: %w", err)
	}
	return os.NewFile(uintptr(fd), "shared memory"), nil
}

func (h *host) accept(ctx context.Context, listener *socket) {
	for {
		conn, err := listener.accept()
		if err != nil {
			h.report(ctx, Event{Kind: Broken, Status: 1, Report: "cannot admit a rank: " + err.Error()})
			return
		}
		h.tasks.Go(func() {
			defer conn.close()
			defer context.AfterFunc(ctx, conn.close)()
			h.serve(ctx, conn)
		})
	}
}

// serve holds one conversation. It ignores failures to send, which mean that
// the other end is gone: the next receive shows that, where it matters.
func (h *host) serve(ctx context.Context, conn *socket) {
	pid, err := conn.trustedPeer()
	if err != nil {
		return
	}
	rank, err := h.admit(conn)
	if err != nil {
		_ = conn.send(message{header{Kind: kindRefusal}, err.Error()}, nil)
		return
	}
	h.report(ctx, Event{Kind: Joined, Rank: rank, PID: pid})
	_ = conn.send(message{header: header{Kind: kindWelcome, Cores: int32(h.cores)}}, h.memory)

	switch m, _ := conn.receive(); m.Kind {
	case kindLeave:
		h.report(ctx, Event{Kind: Left, Rank: rank})
	case kindAbort:
		h.report(ctx, Event{Kind: Aborted, Rank: rank, Status: failureStatus(int(m.Status)), Report: describeAbort(int(m.Rank), m.text)})
	default:
		h.report(ctx, Event{Kind: Vanished, Rank: rank})
		return
	}
	_ = conn.send(message{header: header{Kind: kindRelease}}, nil)
}

// admit reads a greeting and claims the rank that it names.
func (h *host) admit(conn *socket) (rank int, err error) {
	hello, err := conn.receive()
	rank = int(hello.Rank)
	switch {
	case err != nil:
		return 0, err
	case hello.Kind != kindHello:
		return 0, errMalformed
	case rank < 0 || rank >= len(h.joined):
		return 0, fmt.Errorf("the job has no process of rank %d", rank)
	case h.joined[rank].Swap(true):
		return 0, fmt.Errorf("another process has already joined as rank %d: a rank can run only one MPI program", rank)
	}
	return rank, nil
}

func (h *host) report(ctx context.Context, e Event) {
	if ctx.Err() != nil {
		return // closing the server is no event
	}
	select {
	case h.events <- e:
	case <-ctx.Done():
	}
}
