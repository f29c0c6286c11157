package sparse

import (
	"math/bits"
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
	ready queue     // the turns of the rows that wait for nothing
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
		ready: newQueue(rows), waits: make([]int32, rows), done: make([]float64, rows), left: rows,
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
	for !s.ready.empty() {
		for batch = batch[:0]; !s.ready.empty() && len(batch) < s.ownPacker.most; {
			batch = append(batch, s.turn(s.ready.pop()))
		}
		if s.direction == backward {
			slices.Reverse(batch)
		}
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

// turn returns the place of a row in the direction. It is its own inverse.
func (s *scheduler) turn(i int32) int32 {
	if s.direction == backward {
		return int32(len(s.waits)) - 1 - i
	}
	return i
}

// release gives each of the rows one thing less to wait for.
func (s *scheduler) release(rows ...int32) {
	for _, i := range rows {
		if s.waits[i]--; s.waits[i] == 0 {
			s.ready.push(s.turn(i))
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

// A queue gives the least of a set of numbers. Its first level has a bit for each,
// and every further level has one for each word of the level before that is not zero.
type queue [][]uint64

func newQueue(limit int) (q queue) {
	for words := limit; len(q) == 0 || words > 1; {
		words = max(1, (words+63)/64)
		q = append(q, make([]uint64, words))
	}
	return q
}

func (q queue) empty() bool { return q[len(q)-1][0] == 0 }

func (q queue) push(x int32) {
	for _, level := range q {
		level[x>>6] |= 1 << (x & 63)
		x >>= 6
	}
}

func (q queue) pop() (least int32) {
	for _, level := range slices.Backward(q) {
		least = least<<6 + int32(bits.TrailingZeros64(level[least]))
	}
	x := least
	for _, level := range q {
		if level[x>>6] &^= 1 << (x & 63); level[x>>6] != 0 {
			break
		}
		x >>= 6
	}
	return least
}
