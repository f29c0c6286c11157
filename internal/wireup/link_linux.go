package wireup

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A link is a rank's open connection to its launcher.
type link struct {
	conn     *socket
	released chan struct{} // closed once the launcher has recorded the last message
}

// connect greets the launcher at the named socket and completes j.
func (j *Job) connect(name string) error {
	conn, err := openSocket(name, unix.Connect)
	if err != nil {
		return fmt.Errorf("no launcher answers at %s=%s: %w", envSocket, name, err)
	}
	if err := j.greet(conn); err != nil {
		conn.close()
		return err
	}
	j.launcher = &link{conn, make(chan struct{})}
	go j.launcher.watch(j.Rank)
	return nil
}

func (j *Job) greet(conn *socket) error {
	launcher, err := conn.trustedPeer()
	if err != nil {
		return err
	}
	// Under Yama, only a process named here and its descendants may read this
	// one's memory. Without Yama the call fails and is not needed.
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(launcher), 0, 0, 0)

	if err := conn.send(message{header: header{Kind: kindHello, Rank: int32(j.Rank)}}, nil); err != nil {
		return fmt.Errorf("greeting the launcher: %w", err)
	}
	reply, memory, err := conn.receiveFile()
	switch {
	case err != nil:
		return fmt.Errorf("reading the launcher's reply: %w", err)
	case reply.Kind == kindRefusal:
		return errors.New(reply.text)
	case reply.Kind != kindWelcome:
		return errMalformed
	case memory == nil && j.Size > 1 && !j.Goroutines:
		return errors.New("the job's shared memory did not arrive: is the limit on open files too low?")
	}
	j.Cores, j.Memory = int(reply.Cores), memory
	return nil
}

// watch ends the process if the launcher goes before it releases the rank.
func (l *link) watch(rank int) {
	if m, err := l.conn.receive(); err != nil || m.Kind != kindRelease {
		fmt.Fprintf(os.Stderr, "parley: rank %d lost its launcher\n", rank)
		os.Exit(1)
	}
	close(l.released)
}

// finish sends the rank's last message and waits until the launcher has
// recorded it, so that the launcher never sees the exit first.
func (l *link) finish(m message) error {
	if err := l.conn.send(m, nil); err != nil {
		return err
	}
	<-l.released
	l.conn.close()
	return nil
}
