package sparse

import (
	"slices"

	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// A scheduler orders the rows of a triangle by acting out the substitution.
//
// Any order in which a row follows those that it needs gives the same result. So
// a rank does not go colour by colour, which would take the vectors through the
// cache once for each. It always does the first rows that it can, and so goes
// through the vectors once; what waits for another rank falls to a later stage.
type scheduler struct {
	*part
	direction  direction
	ownUsers   block
	ghostUsers block

	waits []int32   // for each row: its unknown operands
	ready heap      // the rows that wait for nothing, times the direction
	done  []float64 // for each row, the number of its stage from 1, or 0
	left  int       // rows

	ownPacker, ghostPacker *packer
}

// schedule returns the triangle whose entries off the diagonal, negated, b has.
// The direction, which says what rows are the first, matters only to the speed.
func schedule(b *builder, diagonal []float64, d direction, batch int) (*Triangle, error) {
	p, err := b.finish()
	if err != nil {
		return nil, err
	}
	rows, ghosts := len(diagonal), len(p.halo.ghosts)
	s := &scheduler{
		part: p, direction: d, ownUsers: p.own.users(rows), ghostUsers: p.ghost.users(ghosts),
		waits: make([]int32, rows), done: make([]float64, rows), left: rows,
		ownPacker: newPacker(&p.own, rows, batch, diagonal), ghostPacker: newPacker(&p.ghost, ghosts, batch, nil),
	}
	for i := range int32(rows) {
		s.waits[i] = int32(p.own.length(i) + p.ghost.length(i) + 1)
		s.release(i)
	}
	t := &Triangle{comm: p.comm, meter: work.On(p.comm), rows: rows, ghosts: make([]float64, ghosts)}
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
	needsGhosts, flops := number > 1, 0
	var batch []int32
	for len(s.ready) > 0 {
		for batch = batch[:0]; len(s.ready) > 0 && len(batch) < s.ownPacker.most; {
			batch = append(batch, s.ready.pop()*int32(s.direction))
		}
		slices.Sort(batch)
		for _, i := range batch {
			s.ownPacker.add(i)
			if needsGhosts {
				s.ghostPacker.add(i)
			}
			flops += 2*(s.own.length(i)+s.ghost.length(i)) + 1
			s.done[i] = float64(number)
			s.release(s.ownUsers.columns(i)...)
		}
		s.ownPacker.flush()
		s.left -= len(batch)
	}
	return stage{ghost: s.ghostPacker.finish(), own: s.ownPacker.finish(), needsGhosts: needsGhosts, flops: float64(flops)}
}

// release gives each of the rows one thing less to wait for.
func (s *scheduler) release(rows ...int32) {
	for _, i := range rows {
		if s.waits[i]--; s.waits[i] == 0 {
			s.ready.push(i * int32(s.direction))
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

// A heap gives the least of its numbers. Unlike container/heap it does not
// allocate for each.
type heap []int32

func (h *heap) push(x int32) {
	*h = append(*h, x)
	s, i := *h, len(*h)-1
	for ; i > 0 && x < s[(i-1)/2]; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i] = x
}

func (h *heap) pop() int32 {
	s, n := *h, len(*h)-1
	least, last, i := s[0], s[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s[child+1] < s[child] {
			child++
		}
		if last <= s[child] {
			break
		}
		s[i] = s[child]
	}
	s[i], *h = last, s[:n]
	return least
}
