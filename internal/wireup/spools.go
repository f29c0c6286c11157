package wireup

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/trace"
)

// A Recording is a process's part in the trace of its job.
type Recording struct {
	// Spools has one for each rank of the process. A rank commits its last before
	// it leaves the job.
	Spools []*trace.Spool

	put   func(piece []byte)
	close func() error
}

// Simulate says that the spools have been given the clocks of a simulation.
func (r *Recording) Simulate(s trace.Simulation) { r.put(s.Piece()) }

// Close returns once what has been committed is in the file, and completes that if
// this process writes it alone. It does nothing to a nil Recording.
func (r *Recording) Close() error {
	if r == nil {
		return nil
	}
	return r.close()
}

// Record starts the trace of a job whose ranks are all in this process, and which
// has no launcher. It returns nil unless the settings ask for one.
func (s Settings) Record(ranks int) (*Recording, error) {
	a, err := s.openArchive(ranks)
	if a == nil {
		return nil, err
	}
	if err := a.begin([]trace.Machine{{Name: hostName(), Cores: UsableCores()}}, []int32{0}, 0); err != nil {
		return nil, err
	}
	memory, clock := make([]byte, trace.SpoolMemory(ranks)), trace.NewClock()
	c := trace.NewCollector(a.writer, 0, everyRank(ranks), memory, clock)
	go tend(c)
	r := &Recording{put: a.writer.Put}
	var once sync.Once
	r.close = func() (err error) {
		once.Do(func() {
			c.Close()
			err = a.writer.Close(true)
		})
		return err
	}
	for i := range ranks {
		r.Spools = append(r.Spools, trace.NewSpool(trace.SpoolIn(memory, i, ranks), clock, func(bool) bool {
			c.Drain(i, i+1)
			return !c.Closed()
		}))
	}
	return r, nil
}

// record maps the spools that the server has offered to this process, which is one
// of the given neighbours.
func (j *Job) record(l *link, neighbours []int) error {
	each := j.Size / int(l.terms.Processes)
	ranks, first := len(neighbours)*each, slices.Index(neighbours, j.Rank)*each
	memory, err := mapSpools(*l.spools, trace.SpoolMemory(ranks))
	if err != nil {
		return fmt.Errorf("rank %d cannot map the memory for its trace: %w", j.Rank, err)
	}
	flush := func() { l.uplink.Put(nil) }
	r := &Recording{put: l.uplink.Put}
	r.close = func() error {
		if l.leader != noRank { // the collector runs in a rank, and so may end with this process
			flush()
		}
		return nil
	}
	var summoned atomic.Bool
	summon := func(wait bool) bool {
		if wait {
			flush()
		} else if !summoned.Swap(true) {
			go func() {
				defer summoned.Store(false)
				flush()
			}()
		}
		return !isClosed(l.uplink.gone)
	}
	clock := trace.MachineClock(l.spools.Counter)
	for i := range each {
		r.Spools = append(r.Spools, trace.NewSpool(trace.SpoolIn(memory, first+i, ranks), clock, summon))
	}
	j.Trace = r
	return nil
}
