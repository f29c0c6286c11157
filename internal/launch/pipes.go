package launch

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// pipes carry what a machine's processes write to their outlets.
type pipes struct {
	ends   []*os.File
	relays sync.WaitGroup
	cut    bool
}

// open returns a file for a process to write to, which the caller closes. What is
// written goes to the outlet once begin is closed, and after the last of it the
// outlet is closed.
func (p *pipes) open(outlet io.WriteCloser, begin <-chan struct{}) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ends = append(p.ends, r)
	p.relays.Go(func() {
		defer outlet.Close()
		defer r.Close()
		<-begin
		if _, err := io.Copy(outlet, r); errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = outlet.Write(readBuffered(r))
		}
	})
	return w, nil
}

// done returns a channel that is closed when all output has been passed on.
func (p *pipes) done() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		p.relays.Wait()
		close(done)
	}()
	return done
}

// cutOff ends the relays with what their pipes hold now. A daemon that has left
// its rank's process group could keep a pipe open for ever.
func (p *pipes) cutOff() {
	if p.cut {
		return
	}
	p.cut = true
	for _, end := range p.ends {
		_ = end.SetReadDeadline(time.Now()) // fails if the relay has ended
	}
}
