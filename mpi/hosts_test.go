package mpi_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/fileio"
	"github.com/parley-mpi/parley/mpi"
)

// A placement has a letter for each rank's host.
type placement string

var placements = pick(race,
	[]placement{"abc", "ababa"},
	[]placement{"ab", "aab", "abc", "aabb", "ababa", "aaabbb", "abcabcab", "aaaaabbcc", "abcdefghijk", "aabbbaaaccccdd"})

func (p placement) hosts() (hosts []int32) {
	for _, letter := range p {
		hosts = append(hosts, letter-'a')
	}
	return hosts
}

func (p placement) job(f func(*mpi.Comm) error) error {
	return mpi.Options{}.RunOn(p.hosts(), true, func(c *mpi.Comm) error {
		mpi.Crowd(c, len(p)%3 == 0)
		return f(c)
	})
}

func (p placement) run(t *testing.T, f func(*mpi.Comm)) {
	t.Helper()
	if err := p.job(func(c *mpi.Comm) error { f(c); return nil }); err != nil {
		t.Errorf("on hosts %s: %v", p, err)
	}
}

func TestCollectivesAcrossHostsAgreeWithTheOracle(t *testing.T) {
	for _, p := range placements {
		p.run(t, func(c *mpi.Comm) {
			trials := newTrials(c, c, uint64(len(p)))
			for kind := coll.Barrier; kind <= coll.Exscan; kind++ {
				trials.calls = []string{kind.String()}
				for algorithm := range 1 + mpi.Algorithms(c, kind) {
					mpi.Force(c, algorithm)
					trials.run(0, 1, 3, 21, 1100)
				}
			}
			if mpi.Force(c, 0); (len(p) == 5 || len(p) == 6) && !race {
				trials.calls = strings.Fields("Bcast Reduce Allreduce")
				trials.run(9000, 33_000, 140_001)
				trials.calls = strings.Fields("ReduceScatter ReduceScatterBlock")
				trials.run(9000, 33_000)
			}
		})
	}
}

func TestCollectivesBetweenGroupsAcrossHosts(t *testing.T) {
	placement("abaccabbcd").run(t, func(world *mpi.Comm) {
		side := min(world.Rank()/4, 1)
		c := value(value(world.Split(side, 0)).IntercommCreate(0, world, (1-side)*4, 0))
		trials := newTrials(world, c, 3)
		trials.calls = slices.DeleteFunc(trials.calls, func(call string) bool { return strings.HasSuffix(call, "can") })
		trials.ours, trials.theirs = ids(side*4, c.Size()), ids((1-side)*4, c.RemoteSize())
		trials.run(0, 1, 3, 60)
		trials.calls = strings.Fields("Bcast Reduce Allreduce")
		trials.run(140_001)
	})
}

func TestSumsHaveTheSameBitsOnAnyHosts(t *testing.T) {
	sums := func(c *mpi.Comm) (results []float64) {
		random := rand.New(rand.NewPCG(1, uint64(c.Rank())))
		for _, n := range []int{3, 3000 * c.Size()} {
			x := make([]float64, n)
			for i := range x {
				x[i] = math.Ldexp(random.NormFloat64(), random.IntN(20))
			}
			all, root, part := make([]float64, n), make([]float64, n), make([]float64, n/c.Size())
			must(mpi.Allreduce(c, x, all, mpi.Sum))
			must(mpi.Reduce(c, x, root, mpi.Sum, c.Size()/2))
			must(c.ReduceScatterBlock(mpi.Slice(x[:len(part)*c.Size()]), mpi.Slice(part), mpi.Sum))
			must(mpi.Scan(c, x, x, mpi.Sum))
			results = slices.Concat(results, all, root, part, x)
		}
		return results
	}
	for _, p := range placements {
		want := make([][]float64, len(p))
		onRanks(t, len(p), func(c *mpi.Comm) { want[c.Rank()] = sums(c) })
		p.run(t, func(c *mpi.Comm) { equalSlices(sums(c), want[c.Rank()]) })
	}
}

func TestDisagreementsAcrossHostsAreErrors(t *testing.T) {
	for _, p := range pick(race, []placement{"aab"}, []placement{"abc", "ababa", "aaabbb"}) {
		for name, call := range sized {
			for _, lengths := range [][2]int{{3, 4}, {3, 33_000}, {33_000, 3}} {
				disagreeIn(t, p.job, func(c *mpi.Comm, odd bool) error { return call(c, pick(odd, lengths[0], lengths[1])) },
					name, fmt.Sprintf("gave %d bytes", 8*lengths[0]), fmt.Sprintf("gave %d bytes", 8*lengths[1]))
			}
		}
		for _, n := range []int{2, 20_000} { // where only the floats are long
			disagreeIn(t, p.job, func(c *mpi.Comm, odd bool) error {
				x := pick(odd, mpi.Slice(make([]float64, n)), mpi.Slice(make([]int64, n)))
				return c.Allreduce(x, x, mpi.Sum)
			}, "elements of float64", "elements of int64")
		}
		disagreeIn(t, p.job, func(c *mpi.Comm, odd bool) error {
			return sized[pick(odd, "Allgather", "Alltoall")](c, 2)
		}, "called Allgather", "called Alltoall")
	}
}

func TestCommunicatorsAcrossHosts(t *testing.T) {
	const p placement = "abaccabd"
	p.run(t, func(c *mpi.Comm) {
		host := value(c.SplitType(mpi.CommTypeShared, -c.Rank()))
		equal(host.Size(), strings.Count(string(p), string(p[c.Rank()])))
		equal(host.Rank(), strings.Count(string(p[c.Rank()+1:]), string(p[c.Rank()])))
		_, w, err := mpi.WinAllocateShared[int](host, 1)
		must(err)
		must(w.Free())
		_, _, err = mpi.WinAllocateShared[int](c, 0)
		fails(err, mpi.ErrRMAShared, "ranks 0 and 1 are on different hosts")

		copied, request := c.Idup()
		must(errorOf(request.Wait()))
		reversed := value(c.CreateGroup(value(copied.Split(0, -c.Rank())).Group(), 0))
		equal(reversed.Rank(), len(p)-1-c.Rank())
		newTrials(reversed, reversed, 1).run(5)
	})
}

func TestTwoRootsOnTwoHostsAreFoundAtTheEnd(t *testing.T) {
	for range 20 {
		err := placement("aabb").job(func(c *mpi.Comm) error {
			if pair := value(c.Split(c.Rank()%2, 0)); c.Rank()%2 == 1 { // which are not the leaders
				return mpi.Bcast(pair, []int{1}, pair.Rank())
			}
			return nil
		})
		fails(err, mpi.ErrMismatch, "gave root 0", "gave root 1")
	}
}

func TestHandlersGetTheLastMessagesFromOtherHosts(t *testing.T) {
	const p placement = "aaabbbccc"
	var handled atomic.Int64
	p.run(t, func(c *mpi.Comm) {
		value(mpi.Handle(c, 0, func([]int64, mpi.Status) error { handled.Add(1); return nil }))
		must(mpi.Send(c, make([]int64, 5000), (c.Rank()+4)%c.Size(), 0))
	})
	if handled.Load() != int64(len(p)) {
		t.Errorf("%d of %d messages were handled", handled.Load(), len(p))
	}
}

func TestOriginsHereAndElsewhereShareAWindow(t *testing.T) {
	const rounds, long = 30, 5000
	placement("aabba").run(t, func(c *mpi.Comm) {
		memory, w, err := mpi.WinAllocate[int64](c, 1+long)
		must(err)
		ones, counter := slices.Repeat([]int64{1}, long), make([]int64, 1)
		for i := range rounds {
			must(errors.Join(w.LockAll(0), mpi.Accumulate(w, ones, 1, 1, mpi.Sum), w.UnlockAll()))
			target := i % c.Size()
			must(errors.Join(w.Lock(mpi.LockExclusive, target, 0), mpi.Get(w, counter, target, 0), w.Flush(target)))
			counter[0]++
			must(errors.Join(mpi.Put(w, counter, target, 0), w.Unlock(target)))
		}
		must(c.Barrier())
		if equal(memory[0], rounds); c.Rank() == 1 {
			equalSlices(memory[1:], slices.Repeat([]int64{rounds * 5}, long))
		}
		must(w.Free())
	})
}

func TestLongAccessesToAnotherHost(t *testing.T) {
	const n = 600_000 // more than one message takes
	placement("ab").run(t, func(c *mpi.Comm) {
		r, peer := rank{Comm: c}, 1-c.Rank()
		memory, fetched := make([]int64, n), make([]int64, n)
		w := value(mpi.WinCreate(c, memory))
		must(errors.Join(w.Fence(0), mpi.Put(w, r.buffer(n, 1+c.Rank()), peer, 0), w.Fence(0)))
		holds(memory, 1+peer)
		must(errors.Join(mpi.Get(w, fetched, peer, 0), w.Fence(0), w.Free()))
		holds(fetched, 1+c.Rank())
	})
}

func TestHostsMustShareAFile(t *testing.T) {
	dir := t.TempDir()
	must(errors.Join(os.Mkdir(filepath.Join(dir, "a"), 0o700), os.Mkdir(filepath.Join(dir, "b"), 0o700)))
	const p placement = "aab"
	p.run(t, func(c *mpi.Comm) {
		path := filepath.Join(dir, string(p[c.Rank()]), "data") // as if each host had a disk of its own
		_, err := c.OpenFile(path, mpi.ModeWriteOnly|mpi.ModeCreate)
		fails(err, os.ErrNotExist, "though rank 0 has it on another host")
		if c.Rank() == 2 {
			must(os.WriteFile(path, nil, 0o600))
		}
		file := value(os.Open(path))
		defer file.Close()
		if fileio.Identity(file) == 0 { // the system cannot tell files apart
			return
		}
		fails(errorOf(c.OpenFile(path, mpi.ModeReadWrite)), mpi.ErrIO, "one local file on rank 0 and another on rank 2")
		must(value(c.OpenFile(path, mpi.ModeReadOnly)).Close())
		if c.Rank() == 2 {
			must(os.Truncate(path, 5))
		}
		fails(errorOf(c.OpenFile(path, mpi.ModeReadOnly)), mpi.ErrMismatch, "copy of the file as 0, but rank 2 gave 5")
	})
}

func TestLengthsBeyondTheHostsMemoryAreRefused(t *testing.T) {
	onRanks(t, 2, func(c *mpi.Comm) {
		const huge = 1 << 50
		if c.Rank() == 0 {
			must(c.Send(mpi.View(make([]byte, 1<<10), mpi.Vector(huge>>10, 1<<10, 0)), 1, 0))
		} else {
			_, _, err := mpi.RecvValue[string](c, 0, 0)
			fails(err, mpi.ErrTruncate)
		}
		// These elements take no memory, and so the sender can have any number.
		_, err := mpi.AllgatherSlices(c, make([]struct{}, huge))
		fails(err, mpi.ErrSize, "the host has room for")
		must(c.Barrier())
	})
}
