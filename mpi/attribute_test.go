package mpi_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// attribute returns the value that c has for key, or -1.
func attribute(key *mpi.CommKey[int], c *mpi.Comm) int {
	n, found, err := key.Get(c)
	if must(err); !found {
		return -1
	}
	return n
}

// A journal records callbacks, and makes the one that it is told to fail.
type journal struct {
	entries []string
	refuse  string
}

var errRefused = errors.New("refused")

func (j *journal) record(what string, n int) error {
	entry := fmt.Sprint(what, " ", n)
	if j.entries = append(j.entries, entry); entry == j.refuse {
		return errRefused
	}
	return nil
}

// key returns a key whose copies are 10 more, and which does not copy 0.
func (j *journal) key() *mpi.CommKey[int] {
	return &mpi.CommKey[int]{
		OnCopy:   func(_ *mpi.Comm, n int) (int, bool, error) { return n + 10, n != 0, j.record("copy", n) },
		OnDelete: func(_ *mpi.Comm, n int) error { return j.record("delete", n) },
	}
}

func (j *journal) reads(want string) {
	equal(strings.Join(j.entries, ", "), want)
	j.entries = nil
}

func TestCallbacksRunInOrder(t *testing.T) {
	var j journal
	run(1, func(world *mpi.Comm) error {
		a, b, uncopied, plain := j.key(), j.key(), j.key(), new(mpi.CommKey[int])
		c := value(world.Dup())
		must(errors.Join(a.Set(c, 1), b.Set(c, 2), uncopied.Set(c, 0), plain.Set(c, 9), a.Set(c, 3)))
		j.reads("delete 1")
		equal(attribute(a, value(c.Split(0, 0))), -1)

		d := value(c.Dup())
		j.reads("copy 2, copy 0, copy 3")
		equalSlices([]int{attribute(a, d), attribute(b, d), attribute(uncopied, d), attribute(plain, d)}, []int{13, 12, -1, -1})
		must(errors.Join(b.Delete(d), b.Delete(d), d.Free(), c.Free()))
		j.reads("delete 12, delete 13, delete 3, delete 0, delete 2")

		return errors.Join(a.Set(world.Self(), 4), a.Set(world, 5), b.Set(world.Self(), 6))
	})
	j.reads("delete 6, delete 4, delete 5")
}

func TestAFailingCallbackFailsTheCall(t *testing.T) {
	var j journal
	fails(mpi.Run(1, func(world *mpi.Comm) error {
		a, b, c := j.key(), j.key(), value(world.Dup())
		must(errors.Join(a.Set(c, 1), b.Set(c, 2)))

		j.refuse = "copy 2"
		d, err := c.Dup()
		equal(d, nil)
		fails(err, errRefused, "Dup", "copying")
		j.reads("copy 1, copy 2, delete 11")
		d, request := c.Idup()
		equal(d, nil)
		fails(errorOf(request.Wait()), errRefused, "Idup")

		j.refuse = "delete 1"
		fails(a.Set(c, 7), errRefused, "SetAttr")
		fails(a.Delete(c), errRefused, "DeleteAttr")
		fails(c.Free(), errRefused, "Free")
		equal(attribute(a, c), 1)
		equal(attribute(b, c), -1)
		must(c.Barrier())
		fails((*mpi.CommKey[int])(nil).Set(c, 0), mpi.ErrKey)

		j.refuse = "delete 8"
		must(c.Free())
		return a.Set(world.Self(), 8)
	}), errRefused, "Finalize")
}

func TestCallbacksMayUseTheirCommunicator(t *testing.T) {
	var sums atomic.Int64
	var other, key mpi.CommKey[int]
	key.OnDelete = func(c *mpi.Comm, n int) error {
		equal(attribute(&key, c), n)
		sums.Add(int64(value(mpi.AllreduceValue(c, n, mpi.Sum))))
		return errors.Join(other.Delete(c), key.Delete(c))
	}
	run(3, func(world *mpi.Comm) error {
		must(errors.Join(other.Set(world, 1), key.Set(world, 1), key.Set(world, 10)))
		equal(attribute(&other, world), -1)
		return nil
	})
	equal(sums.Load(), 3*3+3*30)
}

func TestEachValueIsDeletedOnceWhenGoroutinesRace(t *testing.T) {
	var deleted [4 * 200]atomic.Int32
	key := mpi.CommKey[int]{OnDelete: func(_ *mpi.Comm, n int) error {
		deleted[n].Add(1)
		return nil
	}}
	run(1, func(world *mpi.Comm) error {
		var goroutines sync.WaitGroup
		for g := range 4 {
			goroutines.Go(func() {
				for i := range 200 {
					if must(key.Set(world, 200*g+i)); i%3 == 0 {
						must(key.Delete(world))
					}
				}
			})
		}
		goroutines.Wait()
		return nil
	})
	for n := range deleted {
		equal(deleted[n].Load(), 1)
	}
}

func TestAnyTypeCanHoldManyAttributes(t *testing.T) {
	type matrix struct{ mpi.Cache }
	var (
		old, duplicate matrix
		keys           = make([]mpi.Key[*matrix, int], 100_000)
		last           = len(keys)
	)
	for i := range keys {
		keys[i].OnCopy = func(_ *matrix, n int) (int, bool, error) { return n, true, nil }
		keys[i].OnDelete = func(m *matrix, n int) error {
			if m == &duplicate {
				equal(n, last-1)
				last -= 2
			}
			return nil
		}
		must(keys[i].Set(&old, i))
	}
	for i := 0; i < len(keys); i += 2 {
		must(keys[i].Delete(&old))
	}
	must(mpi.CopyAttributes(&duplicate, &old))
	must(mpi.DeleteAttributes(&duplicate))
	equal(last, 0)
}
