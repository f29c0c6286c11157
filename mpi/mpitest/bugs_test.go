package mpitest_test

import (
	"errors"
	"regexp"
	"testing"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// These are the error classes of the MPI Bugs Initiative (Laurent, Saillard and
// Quinson, 2021). Each program is faulty or correct as it is told, and runs on
// three ranks. The table in docs/debugging.md sums them up.

// A twin is one rank of a program.
type twin struct {
	*mpi.Comm
	faulty bool
}

// pick returns wrong in the faulty program, and right in its twin.
func pick[T any](p twin, wrong, right T) T {
	if p.faulty {
		return wrong
	}
	return right
}

// pickOn is pick for a fault on rank 1 alone.
func pickOn[T any](p twin, wrong, right T) T {
	p.faulty = p.faulty && p.Rank() == 1
	return pick(p, wrong, right)
}

func one() mpi.Buffer { return mpi.Slice(make([]int, 1)) }

// pass has rank 0 send and rank 1 receive.
func (p twin) pass(send, receive func() error) error {
	return []func() error{send, receive, func() error { return nil }}[p.Rank()]()
}

func (p twin) send() error    { return p.Send(one(), 1, 0) }
func (p twin) receive() error { return second(p.Recv(one(), 0, 0)) }

func second[T any](_ T, err error) error { return err }

// window runs f between the creation and the freeing of a window.
func (p twin) window(f func(w *mpi.Win) error) error {
	_, w, err := mpi.WinAllocate[int](p.Comm, 3)
	if err == nil {
		err = f(w)
	}
	if err != nil {
		return err
	}
	return w.Free()
}

// in runs the steps until one fails.
func in(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// What it takes to catch a fault.
var (
	byDefault = mpitest.Config{}
	strictly  = mpitest.Config{Strict: true}
	shuffled  = mpitest.Config{Shuffles: 50}
)

const dataRace = "DATA RACE"

var bugs = []struct {
	class   string
	config  mpitest.Config
	alarm   string
	program func(p twin) error
}{
	{"invalid buffer", byDefault, "invalid buffer", func(p twin) error {
		return p.Bcast(mpi.View(make([]int, 3), mpi.Vector(2, 1, pick(p, 3, 2))), 0)
	}},
	{"invalid communicator", byDefault, "invalid communicator", func(p twin) error { return pick(p, nil, p.Comm).Barrier() }},
	{"invalid datatype", byDefault, "holds a pointer", func(p twin) error { return p.Bcast(pick(p, mpi.Slice([]*int{nil}), one()), 0) }},
	{"invalid root", byDefault, "invalid root", func(p twin) error { return p.Bcast(one(), pick(p, 3, 2)) }},
	{"invalid tag", byDefault, "invalid tag", func(p twin) error {
		return p.pass(func() error { return p.Send(one(), 1, pick(p, -1, 0)) }, p.receive)
	}},
	{"invalid window", byDefault, "invalid window", func(p twin) error {
		return p.window(func(w *mpi.Win) error { return pick(p, nil, w).Fence(0) })
	}},
	{"invalid operator", byDefault, "invalid operation", func(p twin) error {
		return second(mpi.AllreduceValue(p.Comm, 1.5, pick(p, mpi.BitOr, mpi.Sum)))
	}},
	{"invalid destination", byDefault, "invalid rank", func(p twin) error {
		return p.pass(func() error { return p.Send(one(), pick(p, 3, 1), 0) }, p.receive)
	}},
	{"invalid other argument", byDefault, "invalid argument", func(p twin) error {
		return second(p.Split(pick(p, -1, mpi.Undefined), 0))
	}},

	{"communicator leak", strictly, `never freed .* Dup at .*bugs_test.go:\d+`, func(p twin) error {
		d, err := p.Dup()
		if err != nil || p.faulty {
			return err
		}
		return d.Free()
	}},
	{"request leak", strictly, `never waited for the request of Irecv at bugs_test.go:\d+`, func(p twin) error {
		request := p.Irecv(one(), 0, 0)
		if request.Cancel(); !p.faulty {
			request.Free()
		}
		return nil
	}},
	{"message never received", strictly, "never received 8 bytes of int from rank 0 with tag 0", func(p twin) error {
		return p.pass(func() error { return p.Bsend(one(), 1, 0) }, pick(p, func() error { return nil }, p.receive))
	}},

	{"missing start", byDefault, "rank 1 waits in Recv", func(p twin) error {
		return p.pass(func() error {
			send, err := p.SendInit(one(), 1, 0)
			if !p.faulty {
				err = errors.Join(err, send.Start())
			}
			return errors.Join(err, second(send.Wait()))
		}, p.receive)
	}},
	{"missing wait", strictly, "never waited for the request of Isend", func(p twin) error {
		return p.pass(func() error { return second(pick(p, mpi.Request{}, p.Isend(one(), 1, 0)).Wait()) }, p.receive)
	}},
	{"missing epoch", byDefault, "wrong synchronization", func(p twin) error {
		return p.window(func(w *mpi.Win) error {
			fence := func() error { return w.Fence(0) }
			return in(pick(p, p.Barrier, fence), func() error { return mpi.Put(w, []int{1}, 0, p.Rank()) }, fence)
		})
	}},
	{"double epoch", byDefault, "wrong synchronization", func(p twin) error {
		return p.window(func(w *mpi.Win) error {
			lock, unlock := func() error { return w.Lock(mpi.LockShared, 0, 0) }, func() error { return w.Unlock(0) }
			return in(lock, pick(p, lock, unlock), pick(p, unlock, lock), unlock)
		})
	}},
	{"local concurrency", byDefault, dataRace, func(p twin) error {
		return p.pass(func() error {
			x := []int{1, 2}
			request := mpi.Isend(p.Comm, x[:1], 1, 0)
			x[pick(p, 0, 1)]++
			return second(request.Wait())
		}, p.receive)
	}},

	{"communicator mismatch", byDefault, "holds, unreceived, 8 bytes of int from rank 0 with tag 0 on communicator", func(p twin) error {
		d, err := p.Dup()
		return errors.Join(err, p.pass(func() error { return pick(p, d, p.Comm).Send(one(), 1, 0) }, p.receive), d.Free())
	}},
	{"datatype mismatch", byDefault, "holds float64, not int", func(p twin) error {
		return p.pass(func() error { return p.Send(pick(p, mpi.Slice([]float64{1}), one()), 1, 0) }, p.receive)
	}},
	{"operator mismatch", byDefault, "ranks disagree.*Max", func(p twin) error {
		return second(mpi.AllreduceValue(p.Comm, 1, pickOn(p, mpi.Max, mpi.Sum)))
	}},
	{"root mismatch", byDefault, "ranks disagree.*root 1", func(p twin) error { return p.Bcast(one(), pickOn(p, 1, 0)) }},
	{"tag mismatch", byDefault, "holds, unreceived, 8 bytes of int from rank 0 with tag 1", func(p twin) error {
		return p.pass(func() error { return p.Send(one(), 1, pick(p, 1, 0)) }, p.receive)
	}},
	{"call ordering", byDefault, "(?s)(ranks disagree|deadlock).*(Barrier.*Bcast|Bcast.*Barrier)", func(p twin) error {
		bcast := func() error { return p.Bcast(one(), 0) }
		return in(pickOn(p, bcast, p.Barrier), pickOn(p, p.Barrier, bcast))
	}},
	{"message race", shuffled, `(?s)rank 0 waits in Recv.*from rank 2.*MPITEST_SEED`, func(p twin) error {
		if p.Rank() > 0 {
			return p.Send(one(), 0, 0)
		}
		return errors.Join(second(p.Recv(one(), mpi.AnySource, 0)), second(p.Recv(one(), pick(p, 2, mpi.AnySource), 0)))
	}},
	{"global concurrency", byDefault, dataRace, func(p twin) error {
		return p.window(func(w *mpi.Win) error {
			return errors.Join(w.Fence(0), mpi.Put(w, []int{1}, 0, pick(p, 0, p.Rank())), w.Fence(0))
		})
	}},
	{"buffering hazard", strictly, "rank 0 waits in Send", func(p twin) error {
		next, previous := (p.Rank()+1)%3, (p.Rank()+2)%3
		send, receive := func() error { return p.Send(one(), next, 0) }, func() error { return second(p.Recv(one(), previous, 0)) }
		if p.faulty || p.Rank() > 0 {
			return in(send, receive)
		}
		return in(receive, send)
	}},
	{"input hazard", byDefault, "rank 1 waits in Recv", func(p twin) error {
		for input := range 3 {
			if p.Rank() == 0 && p.faulty && input == 2 {
				continue
			}
			if err := p.pass(p.send, p.receive); err != nil {
				return err
			}
		}
		return nil
	}},
}

func TestBugsAreCaughtAndTheirTwinsPass(t *testing.T) {
	for _, bug := range bugs {
		body := func(faulty bool) func(testing.TB, *mpi.Comm) {
			return func(t testing.TB, world *mpi.Comm) {
				if err := bug.program(twin{world, faulty}); err != nil {
					t.Fatal(err)
				}
			}
		}
		t.Run(bug.class+"/twin", func(t *testing.T) {
			mpitest.Run(t, 3, body(false))
			mpitest.Config{Strict: true, Shuffles: 5}.Run(t, 3, body(false))
		})
		t.Run(bug.class+"/faulty", func(t *testing.T) {
			run := failing
			if bug.alarm == dataRace {
				if run = racing; !race.Enabled {
					t.Skip("needs -race")
				}
			}
			if output, passed := run(t, func() { bug.config.Run(t, 3, body(true)) }); passed || !regexp.MustCompile(bug.alarm).Match(output) {
				t.Errorf("passed: %v; want %q in\n%s", passed, bug.alarm, output)
			}
		})
	}
}
