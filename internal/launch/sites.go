package launch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A site is a host that has ranks, and its part of the job.
type site struct {
	hostlist.Host // without a name if the user named no hosts
	local         bool
	plan
}

// A plan says which processes a machine runs.
type plan struct {
	Size     int   // of the whole job
	Ranks    []int // of each process, ascending
	Programs []int // which of the job's each process runs
	Streams  int   // that each writes to: 2, or 1 for both

	Goroutines, Bind bool
}

func (p plan) runs(program int) bool { return slices.Contains(p.Programs, program) }

// ranksOf returns those that run the program here.
func (p plan) ranksOf(program int) (ranks []int) {
	if p.Goroutines {
		return placement.Select(p.Size, func(int) bool { return true })
	}
	for process, rank := range p.Ranks {
		if p.Programs[process] == program {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// process returns the index of the process that runs the rank, or -1.
func (p plan) process(rank int) int {
	if p.Goroutines {
		return 0
	}
	return slices.Index(p.Ranks, rank)
}

// sites checks the job, and returns its sites in the order of their lowest ranks.
func (job Job) sites() ([]*site, error) {
	size, err := job.size()
	if err != nil {
		return nil, err
	}
	var sites []*site
	byLogin := make(map[string]*site)
	var local *site
	rank := 0
	err = job.place(func(program int, h hostlist.Host) {
		s := byLogin[h.Login()]
		if s == nil {
			s = &site{Host: h, local: IsLocal(h), plan: plan{Size: size, Goroutines: job.Goroutines, Bind: job.Bind}}
			switch {
			case s.local && local != nil: // by another of its names
				s = local
			case s.local:
				local = s
				fallthrough
			default:
				sites = append(sites, s)
			}
			byLogin[h.Login()] = s
		}
		if rank == 0 || !job.Goroutines {
			s.Ranks, s.Programs = append(s.Ranks, rank), append(s.Programs, program)
		}
		rank++
	})
	switch {
	case err != nil:
		return nil, err
	case job.Goroutines && len(sites) > 1:
		return nil, errors.New("--goroutines runs one process, so it cannot use several hosts")
	case job.Debug != nil && (local == nil || local.process(*job.Debug) < 0):
		return nil, fmt.Errorf("cannot debug rank %d, which is on another host: start the job from there", *job.Debug)
	}
	return sites, nil
}

// place calls assign for each rank in turn. The programs that have no hosts of
// their own share the job's.
func (job Job) place(assign func(program int, h hostlist.Host)) error {
	shared := 0
	for _, p := range job.Programs {
		if len(p.Hosts) == 0 {
			shared += p.Ranks
		}
	}
	if len(job.Hosts) == 0 {
		job.Hosts = []hostlist.Host{{Slots: 1}}
	}
	sharedPlaces, err := hostlist.Place(job.Hosts, shared, job.Cyclic)
	if err != nil {
		return err
	}
	for i, p := range job.Programs {
		var places []int
		if len(p.Hosts) == 0 {
			p.Hosts, places, sharedPlaces = job.Hosts, sharedPlaces[:p.Ranks], sharedPlaces[p.Ranks:]
		} else if places, err = hostlist.Place(p.Hosts, p.Ranks, job.Cyclic); err != nil {
			return err
		}
		for _, place := range places {
			assign(i, p.Hosts[place])
		}
	}
	return nil
}

// IsLocal reports whether h is this machine. It asks no resolver, which may be
// slow, and knows nothing of ssh's aliases.
func IsLocal(h hostlist.Host) bool {
	if h.User != "" || h.Port != 0 {
		return false
	}
	ip := net.ParseIP(h.Name)
	if ip == nil {
		own, _ := os.Hostname()
		return h.Name == "" || strings.EqualFold(h.Name, "localhost") || strings.EqualFold(h.Name, own)
	}
	addresses, _ := net.InterfaceAddrs() // at worst ssh is used for nothing
	return ip.IsLoopback() || slices.ContainsFunc(addresses, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}

// A hub passes the job's key and addresses between the sites' servers.
type hub struct{ *wireup.Hub }

// newHub also returns the number of processes at the sites.
func newHub(sites []*site) (_ hub, processes int) {
	var hosts []wireup.Host
	for _, s := range sites {
		hosts = append(hosts, wireup.Host{Name: s.Name, Ranks: s.Ranks})
		processes += len(s.Ranks)
	}
	return hub{wireup.NewHub(hosts)}, processes
}

// server returns a function that serves the site at the other end of a stream.
func (h hub) server(site int) func(io.ReadWriteCloser) {
	return func(stream io.ReadWriteCloser) { h.Serve(site, stream) }
}

// dial returns the stream for a site in this process.
func (h hub) dial(site int) io.ReadWriteCloser {
	near, far := net.Pipe()
	go h.Serve(site, far)
	return near
}
