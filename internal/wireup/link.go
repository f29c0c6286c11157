package wireup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A link is a rank's open connection to the server of its machine.
type link struct {
	*channel
	socket    *socket
	terms     terms
	leader    int  // as in the server
	sameIDs   bool // the server sees the process ids that this rank does
	addresses *directory
	uplink    *uplink  // for the trace
	spools    *message // their offer, which comes before the welcome if at all
	welcomed  chan message
	released  chan struct{} // closed once the server has recorded the last message

	leaving atomic.Bool
	// witness says that it falls to this rank to report the loss of a leader.
	// Until the welcome, no rank knows of another that would. Under the transport site
	// none does: the leader may have aborted through the library, whose launcher tells.
	witness atomic.Bool
}

// greet has the server at the other end of conn admit the rank. From then on
// the process exits when the server says so, or vanishes.
func (j *Job) greet(conn *socket, settings Settings, t terms) (*link, error) {
	l := &link{
		channel: newChannel(conn), socket: conn, terms: t, addresses: newDirectory(),
		welcomed: make(chan message, 1), released: make(chan struct{}),
	}
	l.uplink = newUplink(l.channel)
	server, err := conn.trustedPeer()
	if err != nil {
		l.close()
		return nil, err
	}
	l.send(message{header: header{Kind: kindHello, Rank: int32(j.Rank), Terms: t, Traced: settings.Trace != ""}})
	reply, err := l.receive()
	switch {
	case err != nil:
		err = fmt.Errorf("reading the reply to its greeting: %w", err)
	case reply.Kind == kindEnd:
		l.close() // a steward waits for that, and may be in this process
		j.exit(failureStatus(int(reply.Status)))
	case reply.Kind == kindRefusal:
		err = errors.New(reply.text)
	case reply.Kind != kindAdmitted:
		err = errMalformed
	}
	if err != nil {
		l.close()
		return nil, err
	}
	l.leader, l.sameIDs = int(reply.Leader), server == int(reply.Process)
	l.witness.Store(j.Site == nil)
	go j.watch(l)
	return l, nil
}

// watch takes the server's messages until the rank is released.
func (j *Job) watch(l *link) {
	for {
		m, err := l.receive()
		if err != nil || m.Kind == kindEnd || m.Kind == kindRelease || m.Kind == kindCollected {
			l.uplink.hangUp()
		}
		switch {
		case m.Kind == kindSpools:
			m.memory, l.socket.memory = l.socket.memory, nil
			l.spools = &m
		case m.Kind == kindReceipt || m.Kind == kindCollected:
			l.uplink.acknowledge(m)
		case m.Kind == kindWelcome:
			m.memory = l.socket.memory
			l.welcomed <- m
		case m.Kind == kindAddress:
			l.addresses.learn(m)
		case m.Kind == kindEnd:
			j.exit(failureStatus(int(m.Status)))
		case m.Kind == kindRelease || l.leaving.Load():
			l.close()
			close(l.released)
			return
		case l.leader == noRank:
			complain(fmt.Sprintf("rank %d lost its launcher", j.Rank))
			j.exit(1)
		default:
			if l.witness.Load() {
				complain(describeDeath(l.leader, hostName()))
			}
			j.exit(1)
		}
	}
}

// settle waits for the welcome, and completes j.
func (j *Job) settle(l *link, settings Settings) error {
	welcome := <-l.welcomed
	machines, err := placement.Parse(welcome.text, int(l.terms.Processes))
	if err != nil {
		return err
	}
	neighbours := placement.Select(len(machines), func(rank int) bool { return machines[rank] == machines[j.Rank] })
	oneMachine := len(neighbours) == len(machines)
	// On several machines, the hub or its deputy reports a leader's death.
	l.witness.Store(j.Site == nil && oneMachine && slices.IndexFunc(neighbours, func(rank int) bool { return rank != l.leader }) == j.Rank)

	j.Cores, j.Neighbours, j.Crowded, j.Memory = int(welcome.Cores), len(neighbours), welcome.Crowded, welcome.memory
	if j.Goroutines {
		j.countGoroutines()
	}
	if l.spools != nil {
		if err := j.record(l, neighbours); err != nil {
			return err
		}
	}
	hosts, sizes := placement.Split(machines, int(l.terms.RanksPerHost))
	if sizes[hosts[j.Rank]] > 1 {
		if j.Memory == nil {
			return errors.New("the job's shared memory did not arrive: is the limit on open files too low?")
		}
		if l.sameIDs {
			allowAccess(int(welcome.Process))
		}
	}
	if len(sizes) == 1 {
		return nil
	}
	if j.Hosts = hosts; j.Site != nil {
		return nil
	}
	j.Network, err = l.openNetwork(j.Rank, welcome.Key, settings, oneMachine)
	return err
}

func (l *link) publish(addresses []string) {
	l.send(message{header: header{Kind: kindAddress}, text: hostName() + "\n" + strings.Join(addresses, "\n")})
}

func (l *link) lookup(ctx context.Context, rank int) (host string, addresses []string, err error) {
	answer := make(chan message, 1)
	l.addresses.lookup(int32(rank), l.channel, func(m message) { answer <- m })
	select {
	case m := <-answer:
		lines := strings.Split(m.text, "\n")
		return lines[0], lines[1:], nil
	case <-l.released:
		return "", nil, errors.New("this rank has left its job")
	case <-ctx.Done():
		return "", nil, ctx.Err()
	}
}

// finish sends the rank's last message and waits until the server has recorded
// it, so that a launcher never sees the exit first.
func (l *link) finish(m message) {
	l.leaving.Store(m.Kind == kindLeave)
	l.send(m)
	<-l.released
}
