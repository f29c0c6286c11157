package mpi_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/mpi"
)

// Each trial calls a collective with random arguments: blocking, nonblocking or
// with a context; in place or not; in layouts that differ from rank to rank.
// Every rank works out for itself, sequentially, what it should have got.

func init() {
	conform("CollectiveTrials", func(r rank) { newTrials(r.Comm, r.Comm, 1).run(0, 3, 9000) }, 3)
}

// exhaustiveVariable has the oracle try every length around the long thresholds
// too, which takes several times as long.
const exhaustiveVariable = "EXHAUSTIVE"

func TestCollectivesAgreeWithTheOracle(t *testing.T) {
	exhaustive := os.Getenv(exhaustiveVariable) != ""
	for size := 1; size <= 17; size++ {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			err := mpi.RunAs(size, size%2 == 0, size%3 > 0, func(c *mpi.Comm) error {
				trials := newTrials(c, c, uint64(size))
				for kind := coll.Barrier; kind <= coll.Exscan; kind++ {
					trials.calls = []string{kind.String()}
					for algorithm := range mpi.Algorithms(c, kind) {
						mpi.Force(c, 1+algorithm)
						trials.run(0, 1, 2, 21, 70)
						for _, n := range thresholds(kind, size) {
							if exhaustive || n <= 2048 {
								trials.run(n-1, n, n+1)
							} else if !race || size <= 5 {
								trials.run(n - 1 + (size+algorithm)%3)
							}
						}
					}
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// thresholds returns the lengths, in int64s, from which on an operation takes
// another algorithm, on shared cores or not, and the longest of one segment.
func thresholds(kind coll.Kind, size int) (lengths []int) {
	const segment = coll.SegmentSize / 8
	for _, crowded := range []bool{false, true} {
		choice := func(n int) int {
			s := coll.Schedule{Call: coll.Call{Kind: kind, Size: size, Bytes: 8 * n, Crowded: crowded}}
			return s.Choice()
		}
		for n := 0; choice(n) != choice(size*segment); lengths = append(lengths, n) {
			n += sort.Search(size*segment, func(i int) bool { return choice(n+i) != choice(n) })
		}
	}
	switch kind {
	case coll.Reduce, coll.Allreduce, coll.Scan, coll.Exscan:
		lengths = append(lengths, segment)
	case coll.ReduceScatter, coll.ReduceScatterBlock:
		lengths = append(lengths, segment/size)
	}
	return lengths
}

func TestCollectivesPassStrictModeUnderRandomDelays(t *testing.T) {
	err := mpi.Options{Strict: true, Shuffle: 1}.Run(5, func(c *mpi.Comm) error {
		newTrials(c, c, 5).run(3, 9000)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCollectivesChooseAlikeAroundEachThreshold(t *testing.T) {
	const ring, segment = 8 << 10, 128 << 10 // in elements
	for _, test := range []struct {
		size    int
		crowded bool
		length  int
		calls   string
	}{
		{17, false, 32, "Alltoall"},
		{17, false, 128, "Gather Scatter"},
		{5, false, 2048, "Allreduce"},
		{4, true, segment / 8, "Allreduce"},
		{5, false, ring, "Allgather Allgatherv Alltoall Alltoallv"},
		{4, false, 2 * ring, "Scan Exscan"},
		{5, true, 1024, "ReduceScatter ReduceScatterBlock"},
		{9, false, 9 * ring, "Bcast"},
		{5, false, 5 * ring, "Reduce"},
		{3, false, segment, "Reduce Allreduce Scan Exscan"},
		{4, false, segment / 4, "ReduceScatter ReduceScatterBlock"},
	} {
		err := mpi.RunAs(test.size, test.crowded, true, func(c *mpi.Comm) error {
			trials := newTrials(c, c, 7)
			trials.calls = strings.Fields(test.calls)
			trials.run(test.length-1, test.length, test.length+1)
			return nil
		})
		if err != nil {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestCollectivesBetweenGroups(t *testing.T) {
	for _, sizes := range [][2]int{{1, 1}, {1, 4}, {2, 2}, {3, 2}, {5, 7}} {
		err := mpi.Run(sizes[0]+sizes[1], func(world *mpi.Comm) error {
			side := min(world.Rank()/sizes[0], 1)
			c := value(value(world.Split(side, 0)).IntercommCreate(0, world, (1-side)*sizes[0], 0))
			trials := newTrials(world, c, 3)
			trials.calls = slices.DeleteFunc(trials.calls, func(call string) bool { return strings.HasSuffix(call, "can") })
			trials.ours, trials.theirs = ids(side*sizes[0], sizes[side]), ids((1-side)*sizes[0], sizes[1-side])
			if trials.run(0, 1, 3, 6, 60); sizes[0] == 3 {
				trials.calls = []string{"Bcast", "Reduce", "Allreduce", "ReduceScatter", "ReduceScatterBlock"}
				trials.run(25_000, 140_001)
			}
			x := []float64{1}
			fails(mpi.Scan(c, x, x, mpi.Sum), mpi.ErrComm, "intercommunicator")
			fails(c.Allreduce(mpi.InPlace, mpi.Slice(x), mpi.Sum), mpi.ErrBuffer, "InPlace")
			equal(value(mpi.AllreduceValue(c, 0.5, mpi.ExactSum)), float64(c.RemoteSize())/2)
			equal(len(value(mpi.AllgatherValue(c, "x"))), c.RemoteSize())
			return nil
		})
		if err != nil {
			t.Errorf("groups of %v: %v", sizes, err)
		}
	}
}

func ids(first, count int) []int {
	x := make([]int, count)
	for i := range x {
		x[i] = first + i
	}
	return x
}

type trials struct {
	c            *mpi.Comm
	self, all    int   // in the world
	ours, theirs []int // the world ranks of the group and of the peers
	calls        []string
	common, own  *rand.Rand // the first draws alike on all ranks
	pending      []func()
}

func newTrials(world, c *mpi.Comm, seed uint64) *trials {
	return &trials{
		c: c, self: world.Rank(), all: world.Size(), ours: ids(0, c.Size()), theirs: ids(0, c.Size()),
		common: rand.New(rand.NewPCG(seed, 0)), own: rand.New(rand.NewPCG(seed, uint64(world.Rank()+1))),
		calls: strings.Fields(`Barrier Bcast Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv
			Alltoallw Reduce Allreduce ReduceScatter ReduceScatterBlock Scan Exscan`),
	}
}

func (t *trials) inter() bool { return t.ours[0] != t.theirs[0] }

func (t *trials) run(lengths ...int) {
	for _, n := range lengths {
		for _, call := range t.calls {
			x := trial{trials: t, call: call, n: n, root: t.common.IntN(t.all), salt: t.common.IntN(100)}
			x.inPlace = t.common.IntN(2) == 0 && !t.inter()
			switch {
			case call == "Barrier":
				x.invoke()
			case strings.Contains(strings.ToLower(call), "reduce") || strings.HasSuffix(call, "can"):
				x.reduce()
			default:
				x.move()
			}
		}
		t.own.Shuffle(len(t.pending), func(i, j int) { t.pending[i], t.pending[j] = t.pending[j], t.pending[i] })
		for _, finish := range t.pending {
			finish()
		}
		t.pending = nil
	}
}

type trial struct {
	*trials
	call          string
	n, root, salt int
	inPlace       bool
	checks        []func() bool // of the buffers, once
}

// buffer returns a Buffer in a random layout, which holds before and must come
// to hold after.
func (x *trial) buffer(before, after []int64) mpi.Buffer {
	tile := randomTile(x.own)
	count, rest := len(before)/len(tile.places), len(before)%len(tile.places)
	memory := make([]int64, count*tile.extent+rest+1)
	walk := func(visit func(i, place int)) {
		i := 0
		for origin := 0; origin < count*tile.extent; origin += tile.extent {
			for _, place := range tile.places {
				visit(i, origin+place)
				i++
			}
		}
		for j := range rest {
			visit(i+j, count*tile.extent+j)
		}
	}
	walk(func(i, place int) { memory[place] = before[i] })
	x.checks = append(x.checks, func() bool {
		walk(func(i, place int) { memory[place] -= after[i] })
		return !slices.ContainsFunc(memory, func(v int64) bool { return v != 0 })
	})
	return mpi.View(memory, mpi.Struct([]int{count, rest}, []int{0, 8 * count * tile.extent}, []mpi.Layout{tile.Layout, {}}))
}

func (x *trial) invoke(args ...any) {
	c, name, style := x.c, x.call, x.common.IntN(3)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if style == 0 {
		name = "I" + strings.ToLower(name[:1]) + name[1:]
	} else if x.own.IntN(3) == 0 {
		c = c.WithContext(ctx)
	}
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		values[i] = reflect.ValueOf(arg)
	}
	check := func(err error) {
		if err != nil || slices.ContainsFunc(x.checks, func(right func() bool) bool { return !right() }) {
			panic(fmt.Sprintf("%s of %d, root %d, in place %t: error %v, or wrong data", name, x.n, x.root, x.inPlace, err))
		}
	}
	switch result := reflect.ValueOf(c).MethodByName(name).Call(values)[0].Interface().(type) {
	case mpi.Request:
		x.pending = append(x.pending, func() { check(errorOf(result.Wait())) })
	case error:
		check(result)
	default:
		check(nil)
	}
}

// rootArgument also reports whether this rank deals with the root.
func (x *trial) rootArgument() (root int, member bool) {
	switch i := slices.Index(x.theirs, x.root); {
	case i >= 0:
		return i, true
	case x.root == x.self:
		return mpi.Root, false
	}
	return mpi.ProcNull, false
}

// block returns what goes from one rank to another.
func (x *trial) block(from, to int) []int64 {
	if x.call == "Bcast" || strings.HasPrefix(x.call, "Allgather") {
		to = 0
	}
	n := x.n
	if strings.HasSuffix(x.call, "v") || strings.HasSuffix(x.call, "w") { // alike both ways, as in place they must be
		n = n * ((from + to + from*to + x.salt) % 5) / 2
	}
	return table(n, func(i int) int64 { return element(1+from*32+to, i) })
}

// arrange returns the blocks, side by side or at random places, and where they are.
func (x *trial) arrange(blocks [][]int64) (all []int64, counts, displs []int) {
	order := ids(0, len(blocks))
	scattered := strings.HasSuffix(x.call, "v") && x.own.IntN(3) > 0
	if scattered {
		order = x.own.Perm(len(blocks))
	}
	counts, displs = make([]int, len(blocks)), make([]int, len(blocks))
	for _, i := range order {
		if scattered {
			all = append(all, make([]int64, x.own.IntN(3))...)
		}
		counts[i], displs[i], all = len(blocks[i]), len(all), append(all, blocks[i]...)
	}
	return all, counts, displs
}

func (x *trial) move() {
	var outgoing, incoming [][]int64
	for _, peer := range x.theirs {
		outgoing, incoming = append(outgoing, x.block(x.self, peer)), append(incoming, x.block(peer, x.self))
	}
	fixed := func(data []int64) mpi.Buffer { return x.buffer(data, data) }
	filled := func(data []int64) mpi.Buffer { return x.buffer(make([]int64, len(data)), data) }
	sent, sendCounts, sendDispls := x.arrange(outgoing)
	received, counts, displs := x.arrange(incoming)
	// preloaded returns the receive buffer with those blocks in it that are in place.
	preloaded := func(first, count int) mpi.Buffer {
		before := make([]int64, len(received))
		for i := first; i < first+count; i++ {
			copy(before[displs[i]:], outgoing[i])
		}
		return x.buffer(before, received)
	}
	var send, recv mpi.Buffer
	root, member := x.rootArgument()
	isRoot := x.self == x.root
	switch x.call {
	case "Bcast":
		if isRoot {
			recv = fixed(x.block(x.root, 0))
		} else if member {
			recv = filled(x.block(x.root, 0))
		}
	case "Gather", "Gatherv", "Allgather", "Allgatherv":
		if strings.HasPrefix(x.call, "All") {
			isRoot, member = true, true
		}
		if isRoot && x.inPlace {
			send, recv = mpi.InPlace, preloaded(x.self, 1)
			break
		}
		if member {
			send = fixed(x.block(x.self, x.root))
		}
		if isRoot {
			recv = filled(received)
		}
	case "Scatter", "Scatterv":
		if isRoot {
			send = fixed(sent)
		}
		if isRoot && x.inPlace {
			recv = mpi.InPlace
		} else if member {
			recv = filled(x.block(x.root, x.self))
		}
	case "Alltoall", "Alltoallv":
		if send, recv = fixed(sent), filled(received); x.inPlace {
			x.checks = nil
			send, recv = mpi.InPlace, preloaded(0, len(outgoing))
		}
	case "Alltoallw":
		var sends, recvs []mpi.Buffer
		for i := range outgoing {
			if x.inPlace {
				sends, recvs = []mpi.Buffer{mpi.InPlace}, append(recvs, x.buffer(outgoing[i], incoming[i]))
			} else {
				sends, recvs = append(sends, fixed(outgoing[i])), append(recvs, filled(incoming[i]))
			}
		}
		x.invoke(sends, recvs)
		return
	}
	x.invoke(map[string][]any{
		"Bcast": {recv, root}, "Gather": {send, recv, root}, "Scatter": {send, recv, root},
		"Gatherv": {send, recv, counts, displs, root}, "Scatterv": {send, sendCounts, sendDispls, recv, root},
		"Allgather": {send, recv}, "Allgatherv": {send, recv, counts, displs},
		"Alltoall": {send, recv}, "Alltoallv": {send, sendCounts, sendDispls, recv, counts, displs},
	}[x.call]...)
}

// compose is associative but not commutative: each half of an int64 is a
// coefficient of an affine map.
func compose(f, g int64) int64 {
	a, b, c, d := uint32(f>>32), uint32(f), uint32(g>>32), uint32(g)
	return int64(a*c)<<32 | int64(b*c+d)
}

var composeTriples = mpi.OpCreate(func(in, inout [][3]int64) {
	for i := range inout {
		for j := range 3 {
			inout[i][j] = compose(in[i][j], inout[i][j])
		}
	}
}, false)

// The operands of a reduction repeat, which keeps the oracle's work small. The
// period is odd, unlike the lengths at which algorithms cut them.
const period = 7 * 149

// periodic is table for such values.
func periodic(count int, f func(i int) int64) []int64 {
	return slices.Repeat(table(min(count, period), f), count/period+1)[:count]
}

func (x *trial) reduce() {
	op, combine := mpi.OpFunc(compose, false), compose
	if x.salt%3 == 0 {
		op, combine = mpi.Sum, func(a, b int64) int64 { return a + b }
	} else if x.n%3 == 0 {
		op = composeTriples
	}
	total, first, count, ranks, counts := x.n, 0, x.n, x.theirs, make([]int, len(x.ours))
	root, member := x.rootArgument()
	gets, tail := true, []any{op}
	switch x.call {
	case "Reduce":
		gets, tail = x.self == x.root, []any{op, root}
	case "Scan":
		ranks = ranks[:x.self+1]
	case "Exscan":
		ranks, gets = ranks[:x.self], x.self > 0
	case "ReduceScatter", "ReduceScatterBlock":
		if total *= len(x.ours); x.inter() {
			total *= len(x.theirs)
		}
		for i := range counts {
			counts[i] = total / len(counts)
		}
		if x.call == "ReduceScatter" {
			for i := range counts { // move a block to the next rank here and there
				if (i+x.salt)%3 == 0 {
					counts[i], counts[(i+1)%len(counts)] = 0, counts[(i+1)%len(counts)]+counts[i]*min(len(counts)-1, 1)
				}
			}
			tail = []any{counts, op}
		}
		for _, n := range counts[:x.c.Rank()] {
			first += n
		}
		count = counts[x.c.Rank()]
	}
	operand := func(rank, i int) int64 { return element(2*(rank+i%7)+3, i%period+rank*rank) }
	mine := periodic(total, func(i int) int64 { return operand(x.self, i) })
	var send, recv mpi.Buffer
	var result []int64
	if gets {
		result = periodic(count, func(i int) int64 {
			v := operand(ranks[0], first+i)
			for _, rank := range ranks[1:] {
				v = combine(v, operand(rank, first+i))
			}
			return v
		})
	}
	if x.inPlace && (gets || x.call == "Exscan") {
		send, recv = mpi.InPlace, x.buffer(mine, slices.Concat(result, mine[len(result):]))
	} else if recv = x.buffer(make([]int64, len(result)), result); member || x.call != "Reduce" {
		send = x.buffer(mine, mine)
	}
	x.invoke(append([]any{send, recv}, tail...)...)
}
