package launch

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// beats is how many times in the silence timeout each end of a link speaks up.
const beats = 16

// maxMissed is how many beats in a row the other end may miss. With the one in
// which it fell silent they make three quarters of the timeout, which leaves
// even the shortest timeout room for the grace.
const maxMissed = beats*3/4 - 1

// A link is the connection between the launcher and an agent. Unlike the pipes
// under it, it can always be closed, which ends every call that waits for it.
type link struct {
	net.Conn
	heard  atomic.Bool // since the last beat
	paused atomic.Bool // the other end has said that it will be silent
}

// newLink closes w after the link, and r once that has ended.
func newLink(r io.ReadCloser, w io.WriteCloser) *link {
	near, far := net.Pipe()
	l := &link{Conn: near}
	go func() {
		_, _ = io.Copy(l.noticing(far), r)
		far.Close()
		_, _ = io.Copy(io.Discard, r) // so that the writer can end
		r.Close()
	}()
	go func() {
		_, _ = io.Copy(w, far) // should it fail, r is about to end
		w.Close()
	}()
	return l
}

// noticing returns a writer whose progress is a sign of life.
func (l *link) noticing(w io.Writer) io.Writer { return noticer{w, &l.heard} }

type noticer struct {
	io.Writer
	heard *atomic.Bool
}

func (n noticer) Write(p []byte) (int, error) {
	defer n.heard.Store(true)
	return n.Writer.Write(p)
}

// A silentError holds the timeout that the other end has failed.
type silentError time.Duration

func (e silentError) Error() string {
	return fmt.Sprintf("no answer (the silence timeout is %v)", time.Duration(e))
}

// watch calls lost once the other end has gone silent. It counts beats and not
// time, so that a process which has been stopped does not blame the other when it
// continues.
func (l *link) watch(ctx context.Context, silence time.Duration, lost func(error)) {
	tick := time.Tick(silence / beats)
	for missed := 0; missed < maxMissed; missed++ {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if l.heard.Swap(false) || l.paused.Load() {
			missed = -1
		}
	}
	lost(silentError(silence))
}

// multiplex divides the link, whose next bytes come from r, into streams. Each
// has its own flow control, so output that nobody reads holds up nothing else.
func (l *link) multiplex(r io.Reader, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (*yamux.Session, error) {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// Only watch decides that the other end is gone.
	config.EnableKeepAlive, config.ConnectionWriteTimeout = false, math.MaxInt64
	config.StreamOpenTimeout, config.StreamCloseTimeout = 0, 0
	return side(struct {
		io.Reader
		io.WriteCloser
	}{r, l}, config)
}

// beat keeps both ends hearing from each other, until the session ends.
func beat(session *yamux.Session, silence time.Duration) {
	for range time.Tick(silence / beats) {
		if _, err := session.Ping(); err != nil {
			return
		}
	}
}

// streams are those of a session.
type streams struct {
	control net.Conn // orders one way, and reports the other
	setup   net.Conn // the shipment, and then the files that the agent asks for
	hub     net.Conn
	stdin   net.Conn
}

// openStreams calls next, which opens or accepts one, in an order that both ends
// share. Those for the processes' output come later.
func openStreams(next func() (net.Conn, error)) (s streams, err error) {
	for _, stream := range []*net.Conn{&s.control, &s.setup, &s.hub, &s.stdin} {
		if *stream, err = next(); err != nil {
			break
		}
	}
	return s, err
}
