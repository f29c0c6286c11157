package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"
)

// headStart is how long an address has to answer before the next is tried too.
const headStart = 250 * time.Millisecond

// maxTries is how often an address is called that hangs up. A listener drops its
// oldest handshakes when it is swamped, and those that a stopped process has left.
const maxTries = 5

// maxSpells is how many times a party's patience it waits for a stopped rank.
const maxSpells = 16

// An attempt is the outcome of a handshake with one address.
type attempt struct {
	index, tries int
	conn         *Conn
	err          error
}

// Dial connects to a rank at the first of its addresses where it answers. The
// error says what became of each, and wraps their errors.
//
// An address at which the kernel answers and the process does not is waited for
// much longer than a silent one, since the rank may be stopped.
func (p *Party) Dial(ctx context.Context, rank int, addresses []string) (*Conn, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go p.giveUp(ctx, cancel)
	returned, attempts := make(chan struct{}), make(chan attempt)
	defer close(returned)
	try := func(a attempt) {
		a.conn, a.err = p.reach(ctx, addresses[a.index])
		select {
		case attempts <- a:
		case <-returned:
			if a.err == nil {
				a.conn.Close()
			}
		}
	}
	failure := &dialError{addresses, make([]error, len(addresses))}
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go try(attempt{index: started})
			started, next = started+1, time.After(headStart)
		}
		select {
		case <-next:
		case a := <-attempts:
			// One address at a time is greeted, so the rank accepts just one connection.
			if a.err == nil {
				a.err = p.call(ctx, a.conn, rank)
			}
			switch a.tries++; {
			case a.err == nil:
				return a.conn, nil
			case errors.Is(a.err, ErrIncompatible):
				return nil, a.err
			case a.tries < maxTries && hungUp(a.err) && ctx.Err() == nil:
				go try(a)
			case ctx.Err() != nil:
				a.err = context.Cause(ctx)
				fallthrough
			default:
				failure.errs[a.index] = a.err
				failed++
			}
		}
	}
	return nil, failure
}

// giveUp ends a Dial that has gone on for too long. It counts spells and not time,
// so that it blames nobody for a time in which this process was stopped too.
func (p *Party) giveUp(ctx context.Context, cancel func(error)) {
	for range maxSpells {
		select {
		case <-time.After(p.patience):
		case <-ctx.Done():
			return
		}
	}
	cancel(context.DeadlineExceeded)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// reach returns a connection to something that holds the key.
func (p *Party) reach(ctx context.Context, address string) (*Conn, error) {
	socket, err := (&net.Dialer{Timeout: p.patience}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := p.secure(socket, tls.Client)
	if err := c.Conn.(*tls.Conn).HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, err
	}
	return c, nil
}

// call exchanges greetings with the rank, or closes c.
func (p *Party) call(ctx context.Context, c *Conn, rank int) error {
	stop := c.Within(ctx)
	var answer Greeting
	err := c.greet(p.self, int32(rank))
	if err == nil {
		answer, err = c.hear()
	}
	switch {
	case !stop():
		err = ctx.Err()
	case err != nil:
	case c.Rank != rank:
		err = fmt.Errorf("rank %d answers there", c.Rank)
	default:
		err = p.self.Compare(answer)
	}
	if err != nil {
		c.Close()
	}
	return err
}

// A dialError has an error for each address.
type dialError struct {
	addresses []string
	errs      []error
}

func (e *dialError) Error() string {
	if len(e.addresses) == 0 {
		return "it has no address"
	}
	var tried []string
	for i, err := range e.errs {
		cause := err.Error()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			cause = "no answer"
		} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
			cause = errno.Error()
		}
		tried = append(tried, fmt.Sprintf("%s (%s)", e.addresses[i], cause))
	}
	return "tried " + strings.Join(tried, ", ")
}

func (e *dialError) Unwrap() []error { return e.errs }
