package wireup

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport/site"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// ErrSiteLauncher is the error of a job that asks parley run for the transport site.
var ErrSiteLauncher = errors.New("the transport site needs the launcher of the site's MPI: " +
	"build the program with -tags site, and start it with that MPI's mpiexec, or with srun")

// usesSite reports whether the site's MPI is to say which rank this is. A program
// that has it leaves it aside under parley run, as goroutines, and as a rank's child.
func usesSite(settings Settings) bool {
	if settings.Transport != "auto" {
		return settings.Transport == "site"
	}
	isChild := os.Getenv(envJoined) != "" && foreignLauncher() == nil
	return site.Built && settings.Goroutines == 0 && os.Getenv(envSize) == "" && !isChild
}

// openSite initializes the site's MPI, and returns the identity that it gives.
func openSite() (identity, error) {
	if os.Getenv(envSocket) != "" {
		return identity{}, ErrSiteLauncher
	}
	l := foreignLauncher()
	library, err := site.Open(func(report string) { complain(report) })
	if err != nil {
		return identity{}, err
	}
	id := identity{site: library}
	if id.rank, id.size = library.Place(); id.size == 1 && l != nil && l.size != "" {
		// Each would run alone as rank 0, and the job would seem to work.
		return identity{}, fmt.Errorf("started by %s (%s=%s), but %s finds no other rank: use that MPI's own launcher, or set %s=tcp",
			l.name, l.size, os.Getenv(l.size), library.Name(), envTransport)
	}
	return id, os.Unsetenv(envTransport) // a child cannot use the library
}

// A siteOffer is what rank 0 tells the others.
type siteOffer struct {
	Greeting connect.Greeting
	Terms    terms
	Socket   [16]byte // a name for the job, and no secret
}

// joinSite completes a job whose ranks the site's MPI connects. They need a server
// on each machine only to share its memory, and sums stand in for the hub.
func (j *Job) joinSite(id identity, settings Settings) error {
	if j.Size > MaxJobRanks {
		return fmt.Errorf("the job has %d ranks, and Parley takes at most %d", j.Size, MaxJobRanks)
	}
	own := siteOffer{Greeting: connect.GreetingOf(j.Rank), Terms: settings.terms(j.Size)}
	first := j.hearFirst(own)
	if err := own.Greeting.Compare(first.Greeting); err != nil {
		return err
	}
	if err := disagreement(header{Terms: first.Terms}, header{Rank: int32(j.Rank), Terms: own.Terms}); err != nil {
		return err
	}
	id.socket = fmt.Sprintf("parley-%x", first.Socket)
	conn, server, err := reachOrLead(id, time.Now().Add(settings.StartTimeout))
	if err != nil {
		return fmt.Errorf("rank %d cannot meet the other ranks of its machine: %w", j.Rank, err)
	}
	if server != nil {
		server.report = func(e Event) {
			if e.Kind == Broken {
				j.Abort(noRank, e.Status, e.Report)
			}
		}
		go server.accept()
	}
	l, err := j.greet(conn, settings, own.Terms)
	if err != nil {
		return fmt.Errorf("rank %d cannot join its job: %w", j.Rank, err)
	}
	finishTrace, err := j.planMachines(l.leader, server, settings)
	if err != nil {
		return err
	}
	if err := j.settle(l, settings); err != nil {
		return err
	}
	if finishTrace != nil {
		j.link, j.finishTrace = l, finishTrace
		return nil
	}
	l.finish(message{header: header{Kind: kindLeave}})
	j.Site.Sum([]uint32{0}) // after which nobody needs the server
	if server != nil {
		server.Close()
	}
	return nil
}

// hearFirst returns rank 0's offer. The others add zeros to it.
func (j *Job) hearFirst(own siteOffer) (first siteOffer) {
	words := make([]uint32, 64) // in every version, so that any can refuse any other
	bytes := layout.Of(words).Bytes()
	if j.Rank == 0 {
		rand.Read(own.Socket[:])
		_, _ = binary.Encode(bytes, binary.LittleEndian, own) // it fits
	}
	j.Site.Sum(words)
	_, _ = binary.Decode(bytes, binary.LittleEndian, &first)
	return first
}

// planMachines finds every rank's machine, which goes by the rank of its leader.
// A leader, who has a server, then welcomes its ranks, or has the hub of a traced job do so.
func (j *Job) planMachines(leader int, server *Server, settings Settings) (finishTrace func() error, err error) {
	const crowded, traced = 0, 1
	machines, anywhere := make([]uint32, j.Size), make([]uint32, 2)
	machines[j.Rank] = uint32(leader)
	j.Site.Sum(machines)
	if server != nil && len(server.present()) > MaxRanks {
		return nil, fmt.Errorf("%s has more than %d ranks, the most for one machine", hostName(), MaxRanks)
	} else if server != nil && server.crowded() {
		anywhere[crowded] = 1
	}
	if settings.Trace != "" {
		anywhere[traced] = 1
	}
	places := layout.As[int32](layout.Of(machines).Bytes())
	if j.Site.Sum(anywhere); anywhere[traced] > 0 {
		return j.traceSite(server, places, settings)
	} else if server == nil {
		return nil, nil
	}
	return nil, server.welcome(message{header: header{Kind: kindWelcome, Crowded: anywhere[crowded] > 0}, text: placement.Format(places)})
}

// crowded reports whether the ranks that have joined outnumber their cores.
func (s *Server) crowded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.members) > s.cores.usable()
}
