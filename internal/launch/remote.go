package launch

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/parley-mpi/parley/internal/launch/cargo"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A remote stands for the machine in an agent. It passes orders, reports and
// streams through an ssh session, and fails the job if that is lost.
type remote struct {
	site     *site
	shipper  *shipper
	output   *output
	serveHub func(io.ReadWriteCloser)

	copies sync.WaitGroup // of the processes' output
	stage  stage
}

// A stage is how far a session has got.
type stage int

const (
	loggingIn stage = iota
	startingAgent
	serving
	finished
)

// The pauses between attempts to log in double, between these bounds.
const (
	firstRetry = 125 * time.Millisecond
	lastRetry  = 2 * time.Second
)

func (r *remote) run(ctx context.Context, orders <-chan order, send func(report)) {
	silence := r.shipper.job.Silence
	deadline := time.Now().Add(silence)
	for pause, told := firstRetry, false; ; pause = min(2*pause, lastRetry) {
		err := r.attempt(ctx, orders, send)
		if r.stage == finished || ctx.Err() != nil {
			return
		}
		if r.stage > loggingIn || !isTransient(err.Error()) || time.Until(deadline) < pause {
			send(report{Kind: reportFailure, Failure: asFailure(err)})
			go r.finish(send)
			return
		}
		if pause == lastRetry && !told {
			told = true
			go r.output.notice(fmt.Sprintf("%s: %v; trying again for up to %v", r.site.Name, err, silence))
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// attempt holds one session, and returns why it ended.
func (r *remote) attempt(ctx context.Context, orders <-chan order, send func(report)) error {
	select {
	case r.shipper.logins <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	loggedIn := sync.OnceFunc(func() { <-r.shipper.logins })
	defer loggedIn()
	s, err := startSession(r.shipper.job.sshCommand(r.site.Host))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, func() { s.Close() })
	go s.watch(ctx, r.shipper.job.Silence, cancel)

	platform, err := s.greet(r.shipper.job.Cache, r.shipper.job.Silence)
	loggedIn()
	if err == nil {
		r.stage = startingAgent
		err = s.startAgent(&r.shipper.hold, platform)
	}
	if err == nil {
		r.stage = serving
		err = r.serve(ctx, s, platform, orders, send)
	}

	why, silent := errors.AsType[silentError](context.Cause(ctx))
	if silent {
		s.end(0)
		return r.explain(why.Error())
	}
	s.end(exitWait)
	if errors.Is(err, errHungUp) {
		return r.explain(s.lastWords())
	}
	return err
}

// explain returns the error of a session that was lost.
func (r *remote) explain(how string) error {
	switch r.stage {
	case loggingIn:
		return errors.New("cannot log in: " + how)
	case startingAgent:
		return errors.New("cannot start parley there: " + how)
	}
	return fmt.Errorf("lost the host of %s: %s", placement.Describe(r.site.Ranks), how)
}

// serve talks to the agent until the session ends.
func (r *remote) serve(ctx context.Context, s *session, platform cargo.Platform, orders <-chan order, send func(report)) error {
	mux, err := s.multiplex(s.input, yamux.Client)
	if err != nil {
		return err
	}
	go beat(mux, r.shipper.job.Silence)
	shipment, err := r.shipper.ship(r.site.plan, platform)
	if err != nil {
		return err
	}
	streams, err := openStreams(mux.Open)
	if err != nil || gob.NewEncoder(streams.setup).Encode(shipment) != nil || r.copyOutput(mux.Open) != nil {
		return errHungUp
	}
	go func() {
		if err := r.shipper.serveFiles(streams.setup, gob.NewDecoder(streams.setup).Decode); err != nil && !mux.IsClosed() {
			send(report{Kind: reportFailure, Failure: asFailure(err)})
		}
	}()
	go r.serveHub(streams.hub)
	go r.passOrders(ctx, orders, streams)
	return r.passReports(streams.control, send)
}

func (r *remote) copyOutput(open func() (net.Conn, error)) error {
	for _, outlets := range r.output.outlets(r.site.Ranks) {
		for _, outlet := range outlets {
			stream, err := open()
			if err != nil {
				return err
			}
			r.copies.Go(func() {
				defer outlet.Close()
				_, _ = io.Copy(outlet, stream) // a lost session shows in the reports
			})
		}
	}
	return nil
}

func (r *remote) passOrders(ctx context.Context, orders <-chan order, streams streams) {
	encoder := gob.NewEncoder(streams.control)
	for {
		select {
		case o := <-orders:
			if encoder.Encode(o) != nil {
				return
			}
			if o.Kind == orderStart && r.site.Ranks[0] == 0 {
				go r.copyInput(streams.stdin)
			}
		case <-ctx.Done():
			return
		}
	}
}

// copyInput takes input that cannot be read for input that has ended.
func (r *remote) copyInput(stream io.WriteCloser) {
	defer stream.Close()
	if input, err := openInput(r.shipper.job.Stdin); err == nil {
		_, _ = io.Copy(stream, input)
		if input != r.shipper.job.Stdin {
			input.Close()
		}
	}
}

func (r *remote) passReports(control io.Reader, send func(report)) error {
	for decoder := gob.NewDecoder(control); ; {
		var next report
		if decoder.Decode(&next) != nil {
			return errHungUp
		}
		if next.Kind != reportFinished {
			send(next)
			continue
		}
		if err := saveProfiles(r.shipper.job.ProfileDir, next.Profiles); err != nil {
			send(report{Kind: reportFailure, Failure: asFailure(err)})
		}
		r.stage = finished
		go r.finish(send)
	}
}

// finish reports the host's end once the last of its output has been written.
func (r *remote) finish(send func(report)) {
	r.copies.Wait()
	send(report{Kind: reportFinished})
}
