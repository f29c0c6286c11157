package mpi_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// A crowding is a job with more ranks than cores.
type crowding struct{ ranks, cores int }

var crowdings = pick(race, []crowding{{5, 2}}, []crowding{{3, 2}, {5, 2}, {7, 3}})

// callsBeforeCores is how many collectives a communicator does without regard to cores.
const callsBeforeCores = 8

// job runs f once the world's collectives go by cores.
func (k crowding) job(f func(*mpi.Comm) error) error {
	return mpi.RunOnCores(k.ranks, k.cores, func(c *mpi.Comm) error {
		for range callsBeforeCores + 1 {
			must(c.Barrier())
		}
		equal(mpi.ByCores(c), true)
		return f(c)
	})
}

func (k crowding) run(t *testing.T, f func(*mpi.Comm)) {
	t.Helper()
	if err := k.job(func(c *mpi.Comm) error { f(c); return nil }); err != nil {
		t.Errorf("%+v: %v", k, err)
	}
}

// coreThresholds has, for each call, the most int64s that are on one side of a threshold.
func (k crowding) coreThresholds() map[string]int {
	fullest := (k.ranks + k.cores - 1) / k.cores
	return map[string]int{"Bcast": 8191, "Allgather": 8191, "Alltoall": 32, "Allreduce": 32 << 10 / fullest}
}

func TestCollectivesAcrossCoresAgreeWithTheOracle(t *testing.T) {
	for _, k := range crowdings {
		k.run(t, func(c *mpi.Comm) {
			trials := newTrials(c, c, uint64(k.ranks))
			trials.calls = strings.Fields("Barrier Bcast Allreduce Alltoall Allgather Allgatherv")
			trials.run(0, 3)
			for _, call := range trials.calls {
				if n, ok := k.coreThresholds()[strings.TrimSuffix(call, "v")]; ok {
					trials.calls = []string{call}
					trials.run(n, n+1)
				}
			}
		})
	}
}

func TestSumsHaveTheSameBitsOnAnyCores(t *testing.T) {
	sum := func(c *mpi.Comm) []float64 {
		x := wild(c.Rank(), 300)
		must(mpi.Allreduce(c, x, x, mpi.Sum))
		return x
	}
	for _, k := range crowdings {
		want := make([][]float64, k.ranks)
		onRanks(t, k.ranks, func(c *mpi.Comm) { want[c.Rank()] = sum(c) })
		k.run(t, func(c *mpi.Comm) { equalSlices(sum(c), want[c.Rank()]) })
	}
}

func TestDisagreementsAcrossCoresAreErrors(t *testing.T) {
	for _, k := range crowdings {
		for name, n := range k.coreThresholds() {
			for _, lengths := range [][2]int{{3, 4}, {n, n + 1}, {n + 1, n}, {0, n + 1}} {
				disagreeIn(t, k.job, func(c *mpi.Comm, odd bool) error { return sized[name](c, pick(odd, lengths[0], lengths[1])) },
					name, fmt.Sprintf("gave %d bytes", 8*lengths[0]), fmt.Sprintf("gave %d bytes", 8*lengths[1]))
			}
		}
		disagreeIn(t, k.job, func(c *mpi.Comm, odd bool) error {
			return sized[pick(odd, "Iallreduce", "Allreduce")](c, 2)
		}, "called Iallreduce", "called Allreduce")
	}
}

// Whatever the calls round the change of algorithms are, all ranks must change at the same one.
func TestRanksTurnToCoresTogether(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, call := range map[string]func(c *mpi.Comm){
		"nonblocking": func(c *mpi.Comm) {
			x, y := []int{1}, []int{2}
			must(mpi.Waitall(mpi.Iallreduce(c, x, x, mpi.Sum), c.Ibarrier(), mpi.Iallreduce(c, y, y, mpi.Sum)))
			equal(x[0]+y[0], 3*c.Size())
		},
		"persistent": func(c *mpi.Comm) {
			x := []int{0}
			p := value(c.CollectiveInit(func(c *mpi.Comm) mpi.Request { return mpi.Iallreduce(c, x, x, mpi.Sum) }))
			for i := range callsBeforeCores + 2 {
				x[0] = i
				must(p.Start())
				value(p.Wait())
				equal(x[0], i*c.Size())
			}
		},
		"refused": func(c *mpi.Comm) {
			odd := c.Rank() == 3
			fails(errorOf(mpi.AllreduceValue(c, 1.0, pick(odd, mpi.BitOr, mpi.Sum))), pick(odd, mpi.ErrOp, mpi.ErrMismatch))
		},
		"cancelled": func(c *mpi.Comm) {
			_ = pick(c.Rank() == 3, c.WithContext(cancelled), c).Barrier() // which goes on alone, if it has not ended
		},
	} {
		for before := callsBeforeCores - 3; before <= callsBeforeCores; before++ {
			err := mpi.RunOnCores(5, 2, func(c *mpi.Comm) error {
				for i := range 2 * callsBeforeCores {
					if i == before {
						call(c)
					}
					equal(value(mpi.AllreduceValue(c, i, mpi.Sum)), i*c.Size())
				}
				equal(mpi.ByCores(c), true)
				return nil
			})
			if err != nil {
				t.Errorf("%s after %d calls: %v", name, before, err)
			}
		}
	}
}
