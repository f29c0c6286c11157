package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check/probe"
	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/wireup"
)

// Here returns this host, with a probe in this process.
func Here() Target { return inProcess(new(probe.Probe)) }

func inProcess(p *probe.Probe) Target {
	return Target{Local: true, Open: func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_ = p.Serve(far, far) // it fails only once near is closed
		}()
		return near, nil
	}}
}

// Launch returns the hosts of a job whose program is a probe. Each runs it as a job
// of its own in the fleet, and so fails alone.
func Launch(fleet *launch.Fleet, job launch.Job) (targets []Target) {
	hosts := slices.DeleteFunc(slices.Clone(job.Hosts), func(h hostlist.Host) bool { return h.Slots == 0 })
	namesakes := make(map[string]int)
	for _, h := range hosts {
		namesakes[h.Name]++
	}
	for _, h := range hosts {
		t := Target{Name: h.Name, Entry: h.Name, Local: launch.IsLocal(h), Rank: len(targets)}
		if t.Local && slices.ContainsFunc(targets, func(t Target) bool { return t.Local }) {
			continue // another name for this machine
		}
		if h.User != "" {
			t.Entry = h.User + "@" + t.Entry
		}
		if h.Port != 0 {
			t.Entry = fmt.Sprint(t.Entry, " port=", h.Port)
		}
		if h.Port != 0 && namesakes[h.Name] > 1 { // otherwise the name stays one that a scheduler can drain
			t.Name = net.JoinHostPort(h.Name, strconv.Itoa(h.Port))
		}
		if len(job.SSH) == 0 && !t.Local { // another command may take any route
			t.Door = net.JoinHostPort(h.Name, strconv.Itoa(cmp.Or(h.Port, 22)))
		}
		own := job
		own.Hosts = []hostlist.Host{h}
		t.Open = func(ctx context.Context) (io.ReadWriteCloser, error) { return startProbe(ctx, fleet, own) }
		targets = append(targets, t)
	}
	return targets
}

// A session is the standard input and output of a launched probe.
type session struct {
	io.Reader
	io.Writer
	end func()
}

func (s session) Close() error {
	s.end()
	return nil
}

func startProbe(ctx context.Context, fleet *launch.Fleet, job launch.Job) (io.ReadWriteCloser, error) {
	stdin, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout := io.Pipe()
	job.Stdin, job.Stdout = stdin, stdout
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stdin.Close()
		stdout.CloseWithError(reword(fleet.Run(ctx, job), job.Hosts[0].Name))
	}()
	return session{replies, orders, func() {
		cancel()
		orders.Close()
		replies.Close()
		<-done
	}}, nil
}

// reword takes the names of ranks, which mean nothing here, out of a launcher's error.
func reword(err error, host string) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.NewReplacer("lost the host of rank 0: ", "", "rank 0 on "+host, "its probe").Replace(strings.TrimPrefix(err.Error(), host+": ")))
}

// Dismiss ends the probes that [Join] has found, for a check that will not run.
func Dismiss(targets []Target) {
	each(targets, func(t Target) {
		if conn, err := t.Open(context.Background()); err == nil {
			conn.Close()
		}
	})
}

// Join is for a process that a launcher has started as a rank. It learns where the
// others are and leaves the job, which then no longer ends if one of them dies.
//
// Rank 0 gets the job's hosts. The first rank of each other host serves as its probe
// until the check is over, and then gets none, as the remaining ranks do at once.
func Join(failure int, silence time.Duration) ([]Target, error) {
	job, err := wireup.JoinFailingWith(failure)
	if err != nil {
		return nil, err
	}
	if job.Site != nil {
		job.Abort(job.Rank, failure, "parley check tests TCP, and so needs a build without the tag site")
	}
	if job.Network == nil {
		if err := job.Leave(); err != nil || job.Rank != 0 {
			return nil, err
		}
		return []Target{Here()}, nil
	}
	if slices.Index(job.Hosts, job.Hosts[job.Rank]) != job.Rank {
		return nil, job.Leave()
	}
	p := probe.On(job.Network)
	if job.Rank != 0 {
		if err := job.Leave(); err != nil {
			return nil, err
		}
		// Rank 0 judges the loss of a connection, and its status is the job's.
		_ = p.Await(2 * silence)
		return nil, nil
	}

	var targets []Target
	named := make(map[string]bool)
	for rank, host := range job.Hosts {
		if int(host) < len(targets) {
			continue
		}
		t := inProcess(p)
		t.Rank = rank
		if t.Name, t.Addresses, err = job.Network.Lookup(context.Background(), rank); err != nil {
			return nil, err
		}
		if t.Entry = t.Name; named[t.Name] {
			t.Name += fmt.Sprint("/", rank)
		}
		if named[t.Entry] = true; rank > 0 {
			peer := probe.Peer{Rank: rank, Addresses: t.Addresses}
			t.Local, t.Open = false, func(context.Context) (io.ReadWriteCloser, error) { return p.Command(peer) }
		}
		targets = append(targets, t)
	}
	return targets, job.Leave()
}
