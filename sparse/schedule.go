package sparse

import (
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/sell"
	"github.com/parley-mpi/parley/mpi"
)

// A scheduler orders the rows of a triangle by acting out the substitution.
//
// Any order in which a row follows those that it needs gives the same result. So
// a rank does not go colour by colour, which would take the vectors through the
// cache once for each. It reads through its rows once, and does each as soon as
// it can; what waits for another rank falls to a later stage.
type scheduler struct {
	*part
	direction  direction
	ownUsers   block
	ghostUsers block

	waits []int32 // for each row: its unknown operands, and 1 until it has been read
	read  int     // rows
	ready []int32
	done  []float64 // for each row, the number of its stage from 1, or 0
	left  int       // rows

	ownPacker, ghostPacker *packer
}

// schedule returns the triangle whose entries off the diagonal, negated, b has.
func schedule(b *builder, diagonal []float64, d direction) (*Triangle, error) {
	p, err := b.finish()
	if err != nil {
		return nil, err
	}
	rows, ghosts := len(diagonal), len(p.halo.ghosts)
	s := &scheduler{
		part: p, direction: d, ownUsers: p.own.users(rows), ghostUsers: p.ghost.users(ghosts),
		waits: make([]int32, rows), done: make([]float64, rows), left: rows,
		ownPacker: newPacker(&p.own, rows, diagonal), ghostPacker: newPacker(&p.ghost, ghosts, nil),
	}
	for i := range int32(rows) {
		s.waits[i] = int32(p.own.length(i) + p.ghost.length(i) + 1)
	}
	t := &Triangle{comm: p.comm, rows: rows, ghosts: make([]float64, ghosts)}
	for number, left := 1, 1; left > 0; number++ {
		before := s.left
		next := s.work(number)
		if next.results, err = s.share(number); err != nil {
			return nil, err
		}
		if s.left < before || len(next.results.in) > 0 {
			t.stages = append(t.stages, next)
		}
		if left, err = mpi.AllreduceValue(p.comm, s.left, mpi.Max); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// work does all the rows that it can, in batches of rows that are ready together.
func (s *scheduler) work(number int) stage {
	needsGhosts := number > 1
	s.sort(s.ready)
	for {
		for ; len(s.ready) < sell.Batch && s.read < len(s.waits); s.read++ {
			if s.direction == forward {
				s.release(int32(s.read))
			} else {
				s.release(int32(len(s.waits) - 1 - s.read))
			}
		}
		if len(s.ready) == 0 {
			return stage{ghost: s.ghostPacker.finish(), own: s.ownPacker.finish(), needsGhosts: needsGhosts}
		}
		batch := s.ready[:min(len(s.ready), sell.Batch)]
		s.ready = s.ready[len(batch):]
		slices.Sort(batch)
		for _, i := range batch {
			s.ownPacker.add(i)
			if needsGhosts {
				s.ghostPacker.add(i)
			}
			s.done[i] = float64(number)
			s.release(s.ownUsers.columns(i)...)
		}
		s.ownPacker.flush()
		s.left -= len(batch)
	}
}

func (s *scheduler) sort(rows []int32) {
	slices.Sort(rows)
	if s.direction == backward {
		slices.Reverse(rows)
	}
}

// release gives each of the rows one thing less to wait for.
func (s *scheduler) release(rows ...int32) {
	for _, i := range rows {
		if s.waits[i]--; s.waits[i] == 0 {
			s.ready = append(s.ready, i)
		}
	}
}

// share learns which ghosts the other ranks have done in this stage, and returns
// the part of the halo that carries the stage's results.
func (s *scheduler) share(number int) (exchange, error) {
	e := exchange{comm: s.comm}
	ghostsDone, err := s.halo.fetch(s.done)
	if err != nil {
		return e, err
	}
	add := func(links []link, rank int, places []int32) []link {
		if len(places) == 0 {
			return links
		}
		return append(links, link{rank, places, make([]float64, len(places))})
	}
	for _, l := range s.halo.out {
		var places []int32
		for _, i := range l.places {
			if s.done[i] == float64(number) {
				places = append(places, i)
			}
		}
		e.out = add(e.out, l.rank, places)
	}
	var ghost int32
	for _, l := range s.halo.in {
		var places []int32
		for range l.buffer {
			if ghostsDone[ghost] == float64(number) {
				places = append(places, ghost)
				s.release(s.ghostUsers.columns(ghost)...)
			}
			ghost++
		}
		e.in = add(e.in, l.rank, places)
	}
	return e, nil
}
