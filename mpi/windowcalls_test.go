package mpi_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() { conform("WinErrors", winErrors, 2) }

func winErrors(r rank) {
	x, other := make([]int64, 4), 1-r.Rank()

	// One rank's mistake fails the call on all.
	_, _, err := mpi.WinAllocate[int64](r.Comm, -r.Rank())
	fails(err, []error{mpi.ErrArg, mpi.ErrSize}[r.Rank()], "WinAllocate")
	_, _, err = mpi.WinAllocate[int64](r.Comm, 1<<46)
	fails(err, mpi.ErrSize, "room for")
	fails(errorOf(r.WinCreate(mpi.Slice(x), 0)), mpi.ErrDisp)
	fails(errorOf(r.WinCreate(mpi.View(x, mpi.Vector(2, 1, 2)), 8)), mpi.ErrBuffer)
	fails(errorOf(mpi.WinCreate(r.Comm, []*int{nil})), mpi.ErrType)
	fails(errorOf(mpi.WinCreate(nil, x)), mpi.ErrComm)

	r.eachWindow(4, func(w window) {
		at := w.at(other, 0)
		for _, err := range []error{
			mpi.Put(w.Win, x, other, at), mpi.Get(w.Win, x, other, at), mpi.Accumulate(w.Win, x, other, at, mpi.Sum),
			w.Unlock(other), w.UnlockAll(), w.Flush(other), w.FlushLocalAll(), w.Complete(), w.Wait(), errorOf(w.Test()),
		} {
			fails(err, mpi.ErrRMASync)
		}
		fails(w.Lock(0, other, 0), mpi.ErrLockType)
		fails(w.Lock(mpi.LockShared, 2, 0), mpi.ErrRank)
		fails(w.Fence(1<<10), mpi.ErrAssert)
		must(errors.Join(w.Lock(mpi.LockShared, mpi.ProcNull, 0), mpi.Put(w.Win, x, mpi.ProcNull, 0), w.Flush(mpi.ProcNull), w.Unlock(mpi.ProcNull)))

		must(w.Lock(mpi.LockShared, other, 0))
		for _, err := range []error{
			w.Lock(mpi.LockShared, other, 0), w.LockAll(0), w.Start(w.Group(), 0), w.Fence(0), w.Free(), w.UnlockAll(),
			w.Unlock(r.Rank()), w.Flush(r.Rank()), mpi.Put(w.Win, x, r.Rank(), w.at(r.Rank(), 0)),
		} {
			fails(err, mpi.ErrRMASync)
		}
		fails(mpi.Put(w.Win, x, other, w.at(other, 1)), mpi.ErrRMARange, fmt.Sprint("rank ", other, " has"), " bytes ")
		fails(mpi.Get(w.Win, x, other, 1<<61), mpi.ErrRMARange)
		fails(w.Get(mpi.Slice(x), other, at, 1, mpi.Vector(2, 1, -1)), mpi.ErrRMARange)
		fails(mpi.Put(w.Win, x, other, -1), mpi.ErrDisp)
		fails(mpi.Put(w.Win, x, 2, at), mpi.ErrRank)
		fails(mpi.Put(w.Win, []float64{1}, other, at), mpi.ErrType, "int64", "float64")
		fails(w.Put(mpi.Slice(x), other, at, 4, mpi.TypeOf[float64]()), mpi.ErrType)
		fails(w.Put(mpi.Slice(x), other, at, 3, mpi.Layout{}), mpi.ErrTruncate, "4 int64", "3 int64")
		fails(w.Get(mpi.Slice(x[:1]), other, at, 2, mpi.Layout{}), mpi.ErrTruncate)
		fails(w.Put(mpi.Slice(x), other, at, -1, mpi.Layout{}), mpi.ErrArg, "negative")
		fails(w.Put(mpi.Slice(x), other, at, 1, mpi.Vector(2, 2, 1)), mpi.ErrArg, "overlap")
		fails(mpi.Accumulate(w.Win, x, other, at, mpi.NoOp), mpi.ErrOp)
		fails(mpi.Accumulate(w.Win, x, other, at, mpi.Op{}), mpi.ErrOp)
		fails(mpi.Accumulate(w.Win, x, other, at, mpi.MinLoc), mpi.ErrOp, "int64")
		fails(w.Accumulate(mpi.Slice(make([]mpi.Packed, 9)), other, at, 2, int64s, mpi.Sum), mpi.ErrType, "end inside")
		mixture := mpi.Struct([]int{1, 1}, []int{0, 8}, []mpi.Layout{int64s, mpi.TypeOf[int8]()})
		fails(w.Put(mpi.View(make([]byte, 9), mixture), other, at, 1, mpi.Layout{}), mpi.ErrArg, "state its types")
		fails(w.Put(mpi.InPlace, other, at, 0, mpi.Layout{}), mpi.ErrBuffer)
		fails(mpi.GetAccumulate(w.Win, x[:1], x[2:], other, at, mpi.Sum), mpi.ErrBuffer)
		fails(errorOf(mpi.CompareAndSwap(w.Win, 1.0, 0, other, at)), mpi.ErrType, "neither an integer")
		fails(w.CompareAndSwap(mpi.Slice(x[:1]), mpi.Buffer{}, mpi.Slice(x[1:2]), other, at), mpi.ErrBuffer)
		must(mpi.Put(w.Win, x[:0], other, 1<<61))
		must(w.Unlock(other))

		must(w.Fence(0))
		fails(errorOf(w.Rget(mpi.Slice(x), other, at, 4, mpi.Layout{}).Wait()), mpi.ErrRMASync, "Rget")
		must(mpi.Get(w.Win, x, other, at))
		for _, err := range []error{w.Free(), w.Lock(mpi.LockShared, other, 0), w.Post(w.Group(), 0)} {
			fails(err, mpi.ErrRMASync, "Fence")
		}
		must(w.Fence(mpi.ModeNoSucceed))
		fails(mpi.Get(w.Win, x, other, at), mpi.ErrRMASync)
		equalSlices(x, make([]int64, 4))

		must(errors.Join(w.Post(mpi.Group{}, 0), w.Start(mpi.Group{}, 0)))
		for _, err := range []error{mpi.Put(w.Win, x, other, at), w.Post(mpi.Group{}, 0), w.Start(mpi.Group{}, 0), w.Free()} {
			fails(err, mpi.ErrRMASync)
		}
		must(w.Complete())
		fails(w.Free(), mpi.ErrRMASync, "Post")
		must(w.Wait())
		if w.starts == nil {
			fails(w.Detach(0), mpi.ErrRMAFlavor)
		}
	})

	freed := value(mpi.WinCreate(r.Self(), x))
	fails(freed.Post(r.Group(), 0), mpi.ErrGroup)
	must(freed.Free())
	for _, w := range []*mpi.Win{nil, freed} {
		for _, err := range []error{
			mpi.Put(w, x, 0, 0), errorOf(mpi.FetchAndOp(w, 1, 0, 0, mpi.Sum)), errorOf(w.Rput(mpi.Slice(x), 0, 0, 4, mpi.Layout{}).Wait()),
			w.Fence(0), w.Lock(mpi.LockShared, 0, 0), w.Unlock(0), w.Flush(0), w.FlushAll(), w.Sync(), w.Wait(), w.Free(), w.SetName(""),
			errorOf(w.Attach(mpi.Slice(x))), errorOf(mpi.SharedQuery[int64](w, 0)),
		} {
			fails(err, mpi.ErrWin)
		}
	}
}

func TestAbortEndsWaitForLock(t *testing.T) {
	cause, waited := errors.New("gives up"), make(chan error, 1)
	err := mpi.Run(2, func(c *mpi.Comm) error {
		_, w, err := mpi.WinAllocate[int](c, 1)
		if must(err); c.Rank() == 0 {
			must(errors.Join(w.Lock(mpi.LockExclusive, 0, 0), c.Barrier()))
			time.Sleep(10 * time.Millisecond)
			return cause
		}
		_ = c.Barrier() // it may already see the abort
		waited <- w.Lock(mpi.LockShared, 0, 0)
		return nil
	})
	if waitErr := <-waited; !errors.Is(err, cause) || !errors.Is(waitErr, mpi.ErrAborted) {
		t.Errorf("Run gave %v, and Lock %v", err, waitErr)
	}
}

func TestWinReports(t *testing.T) {
	for want, program := range map[string]func(c *mpi.Comm, w *mpi.Win) error{
		`rank 0 waits in \S*Lock at \w+_test.go:\d+ for the lock of rank 1 on window "grid"`: func(c *mpi.Comm, w *mpi.Win) error {
			return errors.Join(w.Lock(mpi.LockExclusive, c.Rank(), 0), c.Barrier(), w.Lock(mpi.LockShared, 1-c.Rank(), 0))
		},
		`waits in \S*Start at .* for rank 0 to Post`: func(_ *mpi.Comm, w *mpi.Win) error { return w.Start(w.Group(), 0) },
		`for rank 0 to Complete`:                     func(_ *mpi.Comm, w *mpi.Win) error { return errors.Join(w.Post(w.Group(), 0), w.Wait()) },
		`never freed window "grid"`:                  func(*mpi.Comm, *mpi.Win) error { return nil },
		`never waited for the request of \S*Rput`: func(c *mpi.Comm, w *mpi.Win) error {
			err := w.LockAll(0)
			w.Rput(mpi.Slice([]int{1}), c.Rank(), 0, 1, mpi.Layout{})
			return errors.Join(err, w.UnlockAll(), w.Free())
		},
		`Fence.*WinFree|WinFree.*Fence`: func(c *mpi.Comm, w *mpi.Win) error {
			if c.Rank() == 0 {
				return w.Fence(0)
			}
			return w.Free()
		},
	} {
		err := mpi.Options{Strict: true}.Run(2, func(c *mpi.Comm) error {
			w, err := mpi.WinCreate(c, []int{0})
			if err = errors.Join(err, w.SetName("grid")); err != nil {
				return err
			}
			return program(c, w)
		})
		if !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("no %q in\n%v", want, err)
		}
	}
}

// withWindow runs f with a shared lock on a window of n elements.
func withWindow(tb testing.TB, n int, f func(w *mpi.Win, x []int64)) {
	if err := mpi.Run(1, func(c *mpi.Comm) error {
		_, w, err := mpi.WinAllocate[int64](c, n)
		must(errors.Join(err, w.LockAll(0)))
		f(w, make([]int64, n))
		return errors.Join(w.UnlockAll(), w.Free())
	}); err != nil {
		tb.Fatal(err)
	}
}

func TestWinCallsAreObservedOnce(t *testing.T) {
	var seen []string
	must(mpi.Run(1, func(c *mpi.Comm) error {
		c.Intercept(func(call mpi.Call) func(error) {
			seen = append(seen, fmt.Sprint(call.Name, call.Bytes))
			return nil
		})
		x, w, err := mpi.WinAllocate[int64](c, 2)
		return errors.Join(err, w.Fence(0), w.Post(c.Group(), 0), w.Start(c.Group(), 0), mpi.Put(w, x[:1], 0, 1), w.Complete(), w.Wait(),
			w.LockAll(0), errorOf(mpi.FetchAndOp(w, int64(1), 0, 0, mpi.Sum)), w.Flush(0), w.UnlockAll(), w.Free())
	}))
	want := []string{"WinAllocate0", "Fence0", "Post0", "WinStart0", "Put8", "Complete0", "WinWait0", "LockAll0", "FetchAndOp8", "Flush0", "UnlockAll0", "WinFree0"}
	if seen = slices.DeleteFunc(seen, func(s string) bool { return s == "Finalize0" }); !slices.Equal(seen, want) {
		t.Errorf("saw %v, want %v", seen, want)
	}
}

func TestAccessesDoNotAllocate(t *testing.T) {
	if race {
		t.Skip("the race detector allocates")
	}
	column := mpi.Vector(2, 1, 2)
	withWindow(t, 4, func(w *mpi.Win, x []int64) {
		if n := testing.AllocsPerRun(100, func() {
			must(mpi.Put(w, x, 0, 0))
			must(mpi.Get(w, x, 0, 0))
			must(mpi.Accumulate(w, x, 0, 0, mpi.Sum))
			must(w.Put(mpi.Slice(x[:2]), 0, 0, 1, column))
			must(w.Accumulate(mpi.Slice(x[:2]), 0, 0, 1, column, mpi.Sum))
			value(mpi.FetchAndOp(w, int64(1), 0, 0, mpi.Sum))
			value(mpi.CompareAndSwap(w, int64(1), 2, 0, 0))
			must(w.Flush(0))
			must(cmp.Or(w.UnlockAll(), w.Fence(0), w.Post(w.Group(), 0), w.Start(w.Group(), 0), w.Complete(), w.Wait()))
			must(cmp.Or(w.Lock(mpi.LockExclusive, 0, 0), w.Unlock(0), w.LockAll(0)))
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func BenchmarkWin(b *testing.B) {
	for name, access := range map[string]func(w *mpi.Win, x []int64) error{
		"Put":        func(w *mpi.Win, x []int64) error { return mpi.Put(w, x, 0, 0) },
		"Accumulate": func(w *mpi.Win, x []int64) error { return mpi.Accumulate(w, x, 0, 0, mpi.Max) },
		"FetchAndOp": func(w *mpi.Win, x []int64) error { return errorOf(mpi.FetchAndOp(w, x[0], 0, 0, mpi.Max)) },
	} {
		b.Run(name, func(b *testing.B) {
			withWindow(b, 1, func(w *mpi.Win, x []int64) {
				for x[0] = 0; b.Loop(); x[0]++ {
					must(access(w, x))
					must(w.Flush(0))
				}
				equal(value(mpi.FetchAndOp(w, int64(0), 0, 0, mpi.NoOp)), x[0]-1)
			})
		})
	}
}
