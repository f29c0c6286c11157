package mpi_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/sandbox"
	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("WinRandom", winRandom, 1, 3)
	conform("WinFences", winFences, 3)
	conform("WinAtomic", winAtomic, 4)
	conform("WinOrder", winOrder, 2)
	conform("WinChatter", winChatter, 3)
	conform("WinLocks", winLocks, 4)
	conform("WinPassive", winPassive, 3)
	conform("WinShared", winShared, 1, 4)
	conform("WinDynamic", winDynamic, 3)
	conform("WinTypes", winTypes, 2)
	conform("WinGoroutines", winGoroutines, 2)
}

// A window has n int64 on each rank, however it was made.
type window struct {
	*mpi.Win
	memory []int64
	starts []int // of each rank's memory, if the window is dynamic
}

// at returns the displacement of element i of a target.
func (w window) at(target, i int) int {
	if w.starts != nil {
		return w.starts[target] + 8*i
	}
	return i
}

func (r rank) canShare() bool {
	return !r.way.spansHosts(r.Size()) && (r.way.processes || r.way.direct || r.way.each != 0 || r.Size() == 1)
}

// eachWindow runs f on a zeroed window of each flavor.
func (r rank) eachWindow(n int, f func(window)) {
	for _, flavor := range []mpi.Flavor{mpi.FlavorCreate, mpi.FlavorAllocate, mpi.FlavorShared, mpi.FlavorDynamic} {
		w, err := window{memory: r.buffer(max(n, 10_000), 0)[:n]}, error(nil) // long enough for Make
		clear(w.memory)
		switch flavor {
		case mpi.FlavorCreate:
			w.Win, err = mpi.WinCreate(r.Comm, w.memory)
		case mpi.FlavorAllocate:
			w.memory, w.Win, err = mpi.WinAllocate[int64](r.Comm, n)
		case mpi.FlavorShared:
			if w.memory, w.Win, err = mpi.WinAllocateShared[int64](r.Comm, n); !r.canShare() {
				fails(err, mpi.ErrRMAShared)
				continue
			}
		case mpi.FlavorDynamic:
			w.Win, w.starts = value(r.WinCreateDynamic()), make([]int, r.Size())
			err = mpi.Allgather(r.Comm, []int{value(w.Attach(mpi.Slice(w.memory)))}, w.starts)
		}
		must(err)
		equal(w.Flavor(), flavor)
		f(w)
		must(w.Free())
	}
}

// epoch runs f in the k'th kind of epoch, in which all ranks may access all, and
// returns when all accesses are complete.
func (w window) epoch(r rank, k int, f func()) {
	switch k % 4 {
	case 0:
		must(w.Fence(mpi.ModeNoPrecede))
		f()
		must(w.Fence(mpi.ModeNoSucceed))
	case 1:
		must(w.Post(w.Group(), 0))
		must(w.Start(w.Group(), 0))
		f()
		must(w.Complete())
		for k%8 > 4 && !value(w.Test()) {
		}
		if k%8 < 4 {
			must(w.Wait())
		}
	case 2:
		must(r.Barrier())
		must(w.LockAll(mpi.Assert(k/4%2) * mpi.ModeNoCheck))
		f()
		must(w.UnlockAll())
		must(r.Barrier())
	case 3:
		must(r.Barrier())
		for target := range r.Size() {
			must(w.Lock(mpi.LockShared, target, 0))
		}
		f()
		must(w.FlushAll())
		must(r.Barrier())
		for target := range r.Size() {
			must(w.Unlock(target))
		}
	}
}

// randomPlaces returns a layout within n elements, and the elements it selects.
func randomPlaces(random *rand.Rand, count, n int) (instances int, l mpi.Layout, places []int) {
	places = make([]int, count)
	for i := range places {
		places[i] = i
	}
	switch stride := n / max(count, 1); random.IntN(4) {
	case 0:
		for i := range places {
			places[i] *= stride
		}
		return 1, mpi.Vector(count, 1, stride), places
	case 1:
		if count < 500 {
			places = random.Perm(n)[:count]
			return 1, mpi.IndexedBlock(1, places), places
		}
	}
	return count, mpi.Layout{}, places
}

// winOrder follows an accumulate that may go in messages with one that need not.
func winOrder(r rank) {
	const n = 300
	ones, other := slices.Repeat([]int64{1}, n), 1-r.Rank()
	r.eachWindow(2*n, func(w window) {
		for k := range 3 {
			w.epoch(r, k, func() {
				must(w.Accumulate(mpi.Slice(ones), other, w.at(other, 0), 1, mpi.Vector(n, 1, 2), mpi.Sum))
				equal(value(mpi.FetchAndOp(w.Win, int64(0), other, w.at(other, 2*n-2), mpi.Replace)), 1)
			})
			equalSlices(w.memory[2*n-4:], []int64{int64(k + 1), 0, 0, 0})
		}
	})
}

// winChatter makes so many short accesses between fences that the later ones may take
// another route than the first, and a long one after them.
func winChatter(r rank) {
	const n, short = 200, 30
	next := (r.Rank() + 1) % r.Size()
	r.eachWindow(n, func(w window) {
		must(w.Fence(0))
		for range 3 {
			values, seen, last := make([]int64, short+1), make([]int64, short), make([]int64, n)
			for i := range short {
				values[i+1] = int64(i + 1)
				must(mpi.GetAccumulate(w.Win, values[i+1:i+2], seen[i:i+1], next, w.at(next, 0), mpi.Replace))
			}
			must(mpi.GetAccumulate(w.Win, make([]int64, n), last, next, w.at(next, 0), mpi.Replace))
			must(w.Fence(0))
			equalSlices(append(seen, last[0]), values)
		}
		must(w.Fence(mpi.ModeNoSucceed))
	})
}

// winRandom gives each origin a share of each target in each epoch, and checks
// random accesses against a model that every rank keeps of all the memory.
func winRandom(r rank) {
	const share = 12_000
	random := rand.New(rand.NewPCG(1, uint64(r.Size())))
	r.eachWindow(share*r.Size(), func(w window) {
		model := make([][]int64, r.Size())
		for i := range model {
			model[i] = make([]int64, len(w.memory))
		}
		for round := range 16 {
			var checks []func()
			w.epoch(r, round, func() {
				for pair := range r.Size() * r.Size() {
					origin, target := pair/r.Size(), pair%r.Size()
					first := (origin + round) % r.Size() * share
					checks = append(checks, randomAccess(random, w, origin == r.Rank(), round%4 >= 2, target, first, model[target][first:][:share]))
				}
			})
			for _, check := range checks {
				check()
			}
			equalSlices(w.memory, model[r.Rank()])
		}
	})
}

// randomAccess applies one to the model, and if it is the caller's, to the window.
// It returns the check of what was fetched.
func randomAccess(random *rand.Rand, w window, mine, locked bool, target, first int, model []int64) (check func()) {
	n := random.IntN([]int{3, 400, len(model)}[random.IntN(3)])
	count, l, places := randomPlaces(random, n, len(model))
	originCount, originLayout, originPlaces := randomPlaces(random, n, 2*n)
	origin, result := make([]int64, 2*n), make([]int64, 2*n)
	from, to := mpi.ViewN(origin, originCount, originLayout), mpi.ViewN(result, originCount, originLayout)
	verb, request := random.IntN(4), locked && random.IntN(2) == 0
	op := []mpi.Op{mpi.Replace, mpi.NoOp, mpi.Sum, mpi.Replace}[verb]
	if verb >= 2 {
		op = []mpi.Op{mpi.Sum, mpi.Max, mpi.Replace, mpi.NoOp}[random.IntN(verb+1)]
	}
	want := make([]int64, 2*n)
	for i, place := range places {
		x := random.Int64N(1000)
		if origin[originPlaces[i]] = x; verb%2 == 1 {
			want[originPlaces[i]] = model[place]
		}
		switch op {
		case mpi.Sum:
			model[place] += x
		case mpi.Max:
			model[place] = max(model[place], x)
		case mpi.Replace:
			model[place] = x
		}
	}
	check = func() { equalSlices(result, want) }
	switch disp := w.at(target, first); {
	case !mine:
		return func() {}
	case request:
		value([]func() mpi.Request{
			func() mpi.Request { return w.Rput(from, target, disp, count, l) },
			func() mpi.Request { return w.Rget(to, target, disp, count, l) },
			func() mpi.Request { return w.Raccumulate(from, target, disp, count, l, op) },
			func() mpi.Request { return w.RgetAccumulate(from, to, target, disp, count, l, op) },
		}[verb]().Wait())
		check()
		clear(origin)
	case verb == 0:
		must(w.Put(from, target, disp, count, l))
	case verb == 1:
		must(w.Get(to, target, disp, count, l))
	case verb == 2:
		must(w.Accumulate(from, target, disp, count, l, op))
	default:
		must(w.GetAccumulate(from, to, target, disp, count, l, op))
	}
	return check
}

// winFences has each epoch fetch what a third rank has put in the last, in
// amounts that a target's inbox can and cannot hold.
func winFences(r rank) {
	const n = 200_000
	memory, got := r.buffer(2*n, 0), make([]int64, n)
	w, next := value(mpi.WinCreate(r.Comm, memory)), (r.Rank()+1)%r.Size()
	third, last := (next+1)%r.Size(), 0
	must(w.Fence(0))
	for epoch := range 40 {
		length := []int{1, 700, 5000, 3, n}[epoch%5]
		must(mpi.Get(w, got[:last], third, (epoch+1)%2*n))
		must(mpi.Put(w, r.buffer(length, epoch), next, epoch%2*n))
		must(w.Fence(0))
		holds(got[:last], epoch-1)
		last = length
	}
	must(w.Free())
}

// winAtomic has all ranks increment one element in three ways at once.
func winAtomic(r rank) {
	const n, rounds = 9000, 40
	ones := slices.Repeat([]int64{1}, n)
	r.eachWindow(n+r.Size(), func(w window) {
		counter, own := w.at(0, n/2), w.at(0, n+r.Rank())
		w.epoch(r, 2, func() {
			last := int64(-1)
			for i := range int64(rounds) {
				must(mpi.Accumulate(w.Win, ones, 0, w.at(0, 0), mpi.Sum))
				old := value(mpi.FetchAndOp(w.Win, int64(1), 0, counter, mpi.Sum))
				equal(old > last+1, true) // the caller's own two increments came first
				for guess := old; ; guess = last {
					if last = value(mpi.CompareAndSwap(w.Win, guess+1, guess, 0, counter)); last == guess {
						break
					}
				}
				// Without a flush, one origin's accumulates keep their order.
				must(mpi.Accumulate(w.Win, []int64{i}, 0, own, mpi.Replace))
				must(mpi.Accumulate(w.Win, []int64{3}, 0, own, mpi.Prod))
				equal(value(mpi.FetchAndOp(w.Win, int64(0), 0, own, mpi.NoOp)), 3*i)
			}
		})
		if want := slices.Repeat([]int64{int64(rounds * r.Size())}, n); r.Rank() == 0 {
			want[n/2] *= 3
			equalSlices(w.memory[:n], want)
		}
	})
}

func winLocks(r rank) {
	const rounds = 40
	r.eachWindow(2, func(w window) {
		// Writers keep the two elements equal, though not while they hold the lock.
		pair := make([]int64, 2)
		for i := range 2 * rounds {
			must(w.Lock([]mpi.LockType{mpi.LockExclusive, mpi.LockShared}[i%2], 0, 0))
			must(mpi.Get(w.Win, pair, 0, w.at(0, 0)))
			must(w.FlushLocal(0))
			equal(pair[0], pair[1])
			for j := 0; i%2 == 0 && j < 2; j++ {
				must(mpi.Put(w.Win, []int64{pair[0] + 1}, 0, w.at(0, j)))
				must(w.Flush(0))
			}
			must(w.Unlock(0))
		}
		must(r.Barrier())
		if r.Rank() == 0 {
			equal(w.memory[1], int64(rounds*r.Size()))
		}

		// Rank 1 shares the lock until rank 2 does too, which rank 3 must not prevent
		// by waiting for it.
		if r.Rank() == 1 {
			must(w.Lock(mpi.LockShared, 0, 0))
		}
		must(r.Barrier())
		switch r.Rank() {
		case 1:
			value(r.Recv(mpi.Buffer{}, 2, 0))
			must(w.Unlock(0))
		case 2:
			time.Sleep(5 * time.Millisecond)
			must(w.Lock(mpi.LockShared, 0, 0))
			must(r.Send(mpi.Buffer{}, 1, 0))
			must(w.Unlock(0))
		case 3:
			must(w.Lock(mpi.LockExclusive, 0, 0))
			must(w.Unlock(0))
		}
		must(r.Barrier())

		// Sharers that poll must not starve the writer whom they wait for.
		for done := false; !done; {
			if r.Rank() == 1 {
				must(w.Lock(mpi.LockExclusive, 0, 0))
				must(mpi.Put(w.Win, []int64{-1}, 0, w.at(0, 0)))
			} else {
				must(w.Lock(mpi.LockShared, 0, 0))
				must(mpi.Get(w.Win, pair, 0, w.at(0, 0)))
			}
			must(w.Unlock(0))
			done = r.Rank() == 1 || pair[0] == -1
		}
	})
}

// winPassive has rank 0 stay out of Parley until the others have accessed it.
// Rank 2 loses the right to reach other processes on the way.
func winPassive(r rank) {
	r.eachWindow(20_000, func(w window) {
		sign, name := "", make([]byte, 4096)
		if r.Rank() == 0 {
			copy(name, value(os.MkdirTemp("", "passive")))
		}
		must(mpi.Bcast(r.Comm, name, 0))
		if sign = string(name[:slices.Index(name, 0)]); r.Rank() == 0 {
			for errorOf(os.Stat(sign)) == nil {
				time.Sleep(time.Millisecond)
			}
			value(r.Recv(mpi.Buffer{}, 2, 0))
			for i, x := range w.memory {
				equal(x, 4*element(1, i))
			}
			return
		}
		for i := range 2 {
			must(w.Lock(mpi.LockExclusive, 0, 0))
			if r.way.processes && !r.way.site && r.Rank() == 2 && i == 1 {
				must(sandbox.DenyCrossProcessAccess())
			}
			must(mpi.Accumulate(w.Win, r.buffer(len(w.memory), 1), 0, w.at(0, 0), mpi.Sum))
			must(w.Unlock(0))
		}
		if r.Rank() == 1 {
			must(r.Send(mpi.Buffer{}, 2, 0))
		} else {
			value(r.Recv(mpi.Buffer{}, 1, 0))
			must(os.Remove(sign))
			must(r.Send(mpi.Buffer{}, 0, 0))
		}
	})
}

func winShared(r rank) {
	if !r.canShare() {
		return
	}
	// The ranks are reversed, and rank i has i elements.
	c := value(r.Split(0, -r.Rank()))
	mine, w, err := mpi.WinAllocateShared[int64](c, c.Rank())
	must(err)
	equal(len(mine), c.Rank())
	equal(cap(mine), c.Rank())
	must(w.LockAll(mpi.ModeNoCheck))
	for i := range mine {
		mine[i] = element(1, c.Rank()*(c.Rank()-1)/2+i)
	}
	must(errors.Join(w.Sync(), c.Barrier(), w.Sync()))
	for rank := range c.Size() {
		equal(len(value(mpi.SharedQuery[int64](w, rank))), rank)
	}
	first := value(mpi.SharedQuery[int64](w, mpi.ProcNull))
	equal(len(first), min(c.Size()-1, 1))
	equal(cap(first), c.Size()*(c.Size()-1)/2)
	holds(first[:cap(first)], 1)
	memory, unit, err := w.SharedQuery(c.Size() - 1)
	must(err)
	equal(len(memory), 8*(c.Size()-1))
	equal(unit, 8)
	must(errors.Join(w.UnlockAll(), c.Free()))

	equal(w.Group().Rank(), r.Size()-1-r.Rank())
	must(w.SetName("grid  "))
	equal(w.Name(), "grid")
	deleted := 0
	key := &mpi.WinKey[int]{OnDelete: func(holder *mpi.Win, v int) error {
		deleted += v + len(holder.Memory())
		return nil
	}}
	must(key.Set(w, 1))
	must(w.Free())
	equal(deleted, 1+8*len(mine))
	fails(key.Set(w, 1), mpi.ErrWin, "freed")
}

func winDynamic(r rank) {
	const pieces = 300 // enough for the table to grow
	w, next := value(r.WinCreateDynamic()), (r.Rank()+1)%r.Size()
	memory, mine, all := make([]int64, 3*pieces), make([]int, pieces), make([]int, pieces*r.Size())
	for _, i := range rand.New(rand.NewPCG(2, 0)).Perm(pieces) {
		mine[i] = value(w.Attach(mpi.Slice(memory[3*i:][:2])))
	}
	fails(errorOf(w.Attach(mpi.Slice(memory[2:4]))), mpi.ErrRMAAttach, "overlap")
	fails(w.Detach(mine[0]+8), mpi.ErrRMAAttach)
	must(w.Detach(value(w.Attach(mpi.Buffer{}))))
	must(mpi.Allgather(r.Comm, mine, all))
	theirs, sent := all[next*pieces:][:pieces], r.buffer(2*pieces, 1)
	everywhere := mpi.Layout{}.HindexedBlock(2, theirs)

	must(w.Fence(0))
	must(w.Put(mpi.Slice(sent), next, 0, 1, everywhere))
	fails(mpi.Put(w, sent[:3], next, theirs[0]), mpi.ErrRMARange, "no attached memory", fmt.Sprintf("8 bytes at %#x", theirs[0]+16))
	fails(mpi.Put(w, sent[:1], next, theirs[0]-8), mpi.ErrRMARange)
	fails(mpi.Put(w, []float64{1}, next, theirs[0]), mpi.ErrType)
	must(w.Fence(0))
	must(w.Detach(mine[pieces-1]))
	must(w.Fence(0))
	fails(w.Put(mpi.Slice(r.buffer(2*pieces, 2)), next, 0, 1, everywhere), mpi.ErrRMARange, fmt.Sprintf("%#x", theirs[pieces-1]))
	must(w.Fence(0))
	for i := range pieces {
		equalSlices(memory[3*i:][:3], []int64{sent[2*i], sent[2*i+1], 0})
	}
	must(w.Free())
}

// winTypes accesses windows of bytes, whose ranks have different units, as other types.
func winTypes(r rank) {
	type mixed struct {
		A int8
		B float64
	}
	memory, other := make([]byte, 256), 1-r.Rank()
	w := value(r.WinCreate(mpi.Slice(memory), 8<<r.Rank()))
	at := func(bytes int) int { return bytes / (8 << other) }
	must(w.Lock(mpi.LockExclusive, other, 0))
	for range 2 {
		must(mpi.Accumulate(w, []complex128{1 + 2i}, other, at(16), mpi.Sum))
	}
	equal(value(mpi.FetchAndOp(w, 0i, other, at(16), mpi.NoOp)), 2+4i)
	equal(value(mpi.FetchAndOp(w, mixed{1, 2}, other, at(32), mpi.Replace)), mixed{})
	equal(value(mpi.FetchAndOp(w, mixed{}, other, at(32), mpi.NoOp)), mixed{1, 2})
	for index, x := range []float32{3, 5, 5, 4} {
		must(mpi.Accumulate(w, []mpi.Loc[float32]{{Value: x, Index: index}}, other, at(48), mpi.MaxLoc))
	}
	equal(value(mpi.FetchAndOp(w, mpi.Loc[float32]{}, other, at(48), mpi.MinLoc)), mpi.Loc[float32]{Value: 5, Index: 1})
	equal(value(mpi.CompareAndSwap(w, true, true, other, at(64))), false)
	equal(value(mpi.CompareAndSwap(w, true, false, other, at(64))), false)
	equal(value(mpi.CompareAndSwap(w, false, false, other, at(64))), true)

	// A target layout may reach backwards, and be longer than the origin.
	got := []int32{-1, -1, -1, -1, -1, -1}
	must(w.Put(mpi.Slice([]int32{1, 2, 3}), other, at(128), 1, mpi.Vector(4, 1, -2)))
	must(w.Flush(other))
	must(w.Get(mpi.Slice(got), other, at(112), 5, mpi.TypeOf[int32]()))
	must(w.Unlock(other))
	equalSlices(got, []int32{3, 0, 2, 0, 1, -1})
	must(w.Free())
}

// winGoroutines has each rank's goroutines lock different targets at once, and
// then share one epoch.
func winGoroutines(r rank) {
	const rounds = 50
	r.eachWindow(1, func(w window) {
		each := func(f func(target int)) {
			var workers sync.WaitGroup
			for target := range r.Size() {
				workers.Go(func() {
					for range rounds {
						f(target)
					}
				})
			}
			workers.Wait()
		}
		each(func(target int) {
			must(w.Lock(mpi.LockExclusive, target, 0))
			must(mpi.Accumulate(w.Win, []int64{1}, target, w.at(target, 0), mpi.Sum))
			must(w.Unlock(target))
		})
		w.epoch(r, 2, func() {
			each(func(int) {
				for target := range r.Size() {
					equal(value(mpi.FetchAndOp(w.Win, int64(1), target, w.at(target, 0), mpi.Sum)) >= int64(rounds*r.Size()), true)
				}
			})
		})
		equal(w.memory[0], int64(rounds*r.Size()*(1+r.Size())))
	})
}
