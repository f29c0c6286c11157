package mpi

import (
	"cmp"
	"sync"
)

// A sharedPointer is the pointer that the ranks of a file share. It lies in a
// window on rank 0, whose lock also serves atomic mode.
type sharedPointer struct {
	mu    sync.Mutex // a window's locks exclude ranks, not goroutines
	win   *Win
	value [1]int
}

// create is collective.
func (s *sharedPointer) create(c *Comm, file string, offset int) (err error) {
	var memory []int
	if memory, s.win, err = WinAllocate[int](c, 1); err != nil {
		return err
	}
	memory[0], s.win.file = offset, file
	return c.Barrier()
}

// free is collective.
func (s *sharedPointer) free() error { return s.win.Free() }

// alone calls f while no other call of alone runs, on any rank.
func (s *sharedPointer) alone(f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.win.Lock(LockExclusive, 0, 0); err != nil {
		return err
	}
	return cmp.Or(f(), s.win.Unlock(0))
}

// update moves the pointer to where f says, and returns where it was.
func (s *sharedPointer) update(f func(old int) (int, error)) (old int, err error) {
	err = s.alone(func() error {
		if err := cmp.Or(Get(s.win, s.value[:], 0, 0), s.win.Flush(0)); err != nil {
			return err
		}
		old = s.value[0]
		if s.value[0], err = f(old); err != nil {
			return err
		}
		return Put(s.win, s.value[:], 0, 0)
	})
	return old, err
}

func (s *sharedPointer) add(n int) (old int, err error) {
	return s.update(func(old int) (int, error) { return old + n, nil })
}

func (s *sharedPointer) set(offset int) error {
	_, err := s.update(func(int) (int, error) { return offset, nil })
	return err
}

// PositionShared returns the offset of the shared pointer.
func (f *File) PositionShared() (offset int, err error) {
	const call = "PositionShared"
	if f.observed() {
		defer f.comm.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if err = f.check(); err == nil {
		offset, err = f.shared.add(0)
	}
	return offset, f.failed(call, err)
}

// SeekShared is [File.Seek] for the shared pointer. It is collective, and all
// ranks give the same arguments.
func (f *File) SeekShared(offset, whence int) error {
	return f.together("SeekShared", func() error {
		if err := cmp.Or(f.peers.agreeOn("offset", offset, nil), f.peers.agreeOn("whence", whence, nil)); err != nil {
			return err
		}
		return f.peers.atRoot(func() error {
			_, err := f.shared.update(func(old int) (int, error) { return f.resolve(f.view, old, offset, whence) })
			return err
		})
	})
}

// claimInOrder moves the shared pointer past n etypes for each rank, in rank
// order, and returns the offset of the caller's. It is collective.
func (f *File) claimInOrder(n int) (offset int, err error) {
	if err := f.peers.vote(n, nil); err != nil {
		return 0, err
	}
	total, start := 0, 0
	for rank, v := range f.peers.votes {
		if rank == f.peers.rank {
			offset = total
		}
		total += v.value
	}
	if f.peers.rank == 0 {
		start, err = f.shared.add(total)
	}
	err = f.peers.vote(start, err)
	return f.peers.votes[0].value + offset, err
}
