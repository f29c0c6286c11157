package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// definitions are what one rank's stream has defined, by its own numbers.
type definitions struct {
	sites  []Site
	comms  []commDefinition
	shapes []shapeDefinition
}

type commDefinition struct {
	context, channel uint64
	groups           [2][]byte // encoded; the rank's own is first
	size, remote     int
}

type shapeDefinition struct {
	encoded             []byte
	offsets, ins, outs  int // the lengths of those lists
	sources, targets    int
	neighbours, longest int // one more than the highest neighbour, and the last offset
}

// maxBytes bounds every length, so that sums of many cannot overflow.
const maxBytes = min(1<<48, math.MaxInt)

func (c *cursor) site() Site {
	return Site{Call: c.text(), Function: c.text(), File: c.text(), Line: c.below(math.MaxInt32, "a line")}
}

// comm reads a communicator of the given rank, in a job of so many.
func (c *cursor) comm(rank, ranks int) commDefinition {
	d, member := commDefinition{context: c.uint(), channel: c.uint()}, false
	for side, size := range [...]*int{&d.size, &d.remote} {
		from := c.at
		g := c.group(ranks)
		d.groups[side], *size = c.stream[from:c.at], g.Size
		member = member || side == 0 && g.has(rank)
	}
	if !member {
		c.refuse("the rank is not in its communicator")
	}
	return d
}

func (c *cursor) group(ranks int) (g Group) {
	if g.Size = c.below(ranks+1, "a group's size"); g.Size == 0 {
		return g
	}
	stride := c.int()
	if stride == 0 {
		for i := 0; i < g.Size && c.err == nil; i++ {
			g.Ranks = append(g.Ranks, int32(c.below(ranks, "a rank")))
		}
		return g
	}
	g.First, g.Stride = c.below(ranks, "a rank"), int(stride)
	if last := int64(g.First) + int64(g.Size-1)*stride; stride != int64(int32(stride)) || last < 0 || last >= int64(ranks) {
		c.refuse("a group reaches beyond the job")
		return Group{}
	}
	return g
}

func (g Group) has(rank int) bool {
	if g.Stride == 0 {
		return slices.Contains(g.Ranks, int32(rank))
	}
	return (rank-g.First)%g.Stride == 0 && uint((rank-g.First)/g.Stride) < uint(g.Size)
}

func (c *cursor) shape() (s Shape) {
	s.Operation, s.Unit, s.Wide = c.text(), c.below(math.MaxInt32, "a unit"), c.below(math.MaxInt32, "a width")
	flags := c.below(2*flagCartesian, "a shape's flags")
	s.InPlace, s.Exact, s.Cartesian = flags&flagInPlace != 0, flags&flagExact != 0, flags&flagCartesian != 0
	for _, list := range s.lists() {
		least, x := int64(0), int64(0)
		if list == &s.Sources || list == &s.Destinations {
			least = None
		}
		if n := c.length(); n > 0 {
			*list = make([]int, n)
		}
		for i := range *list {
			if x += c.int(); x < least || x > maxBytes {
				c.refuse("a collective has the length or neighbour %d", x)
				return s
			}
			(*list)[i] = int(x)
		}
	}
	switch {
	case len(s.Offsets) > 0 && s.Offsets[0] != 0 || !slices.IsSorted(s.Offsets):
		c.refuse("a collective's blocks are out of order")
	case s.Cartesian && (len(s.Sources) != len(s.Destinations) || len(s.Sources)%2 != 0):
		c.refuse("a grid's neighbours are not in pairs")
	}
	return s
}

func (c *cursor) shapeDefinition() shapeDefinition {
	from := c.at
	s := c.shape()
	d := shapeDefinition{
		encoded: c.stream[from:c.at], offsets: len(s.Offsets), ins: len(s.Ins), outs: len(s.Outs),
		sources: len(s.Sources), targets: len(s.Destinations),
	}
	for _, rank := range slices.Concat(s.Sources, s.Destinations) {
		d.neighbours = max(d.neighbours, rank+1)
	}
	if d.offsets > 0 {
		d.longest = s.Offsets[d.offsets-1]
	}
	return d
}

// fits reports whether a collective on c can have this shape, root and length.
func (s *shapeDefinition) fits(c *commDefinition, root, bytes int64) bool {
	peers, lowestRoot := c.size, int64(0)
	if c.remote > 0 {
		peers, lowestRoot = c.remote, -2
	}
	sources, targets := peers, peers
	if s.sources+s.targets > 0 {
		sources, targets = s.sources, s.targets
	}
	return lowestRoot <= root && root < int64(peers) && s.neighbours <= c.size &&
		(s.offsets == 0 || s.offsets == c.size+1 && int64(s.longest) == bytes) &&
		(s.ins <= 1 || s.ins == targets) && (s.outs <= 1 || s.outs == sources)
}

// A glossary gives what the ranks have defined one number in the whole job.
type glossary struct {
	*Trace
	sites  map[Site]int32
	shapes map[string]int32
	comms  map[commKey]int32
	pairs  map[[2]string]*Comm
	groups map[string][]int32
	budget int // of ranks in groups, since three numbers may stand for many
}

type commKey struct {
	context, channel uint64
	groups           *Comm
}

// A numbering has the job's number for each of one rank's definitions.
type numbering struct{ sites, comms, shapes []int32 }

func newGlossary(t *Trace, streamBytes int) *glossary {
	return &glossary{
		t, map[Site]int32{}, map[string]int32{}, map[commKey]int32{}, map[[2]string]*Comm{}, map[string][]int32{},
		1<<20 + 16*(streamBytes+len(t.Ranks)),
	}
}

func (g *glossary) add(d *definitions) (n numbering, err error) {
	for _, s := range d.sites {
		n.sites = append(n.sites, intern(g.sites, s, &g.Sites, func() Site { return s }))
	}
	for _, s := range d.shapes {
		n.shapes = append(n.shapes, intern(g.shapes, string(s.encoded), &g.Shapes, (&cursor{stream: s.encoded}).shape))
	}
	for _, c := range d.comms {
		groups, err := g.pair(string(c.groups[0]), string(c.groups[1]))
		if err != nil {
			return n, err
		}
		n.comms = append(n.comms, intern(g.comms, commKey{c.context, c.channel, groups}, &g.Comms, func() Comm { return *groups }))
	}
	return n, nil
}

func intern[K comparable, V any](index map[K]int32, key K, list *[]V, value func() V) int32 {
	i, known := index[key]
	if !known {
		i = int32(len(*list))
		index[key], *list = i, append(*list, value())
	}
	return i
}

// pair returns the one Comm of two encoded groups, in either order.
func (g *glossary) pair(a, b string) (*Comm, error) {
	key := [2]string{max(a, b), min(a, b)} // an empty group is the least
	if c := g.pairs[key]; c != nil {
		return c, nil
	}
	c := &Comm{g.members(key[0]), g.members(key[1])}
	all := slices.Concat(c.Ranks, c.Others)
	slices.Sort(all)
	if g.budget -= len(all); g.budget < 0 {
		return nil, errors.New("its groups are too many for its length")
	}
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] {
			return nil, fmt.Errorf("a communicator has rank %d twice", all[i])
		}
	}
	if slices.Contains(c.Others, all[0]) {
		c.Ranks, c.Others = c.Others, c.Ranks
	}
	g.pairs[key] = c
	return c, nil
}

func (g *glossary) members(encoded string) []int32 {
	ranks, known := g.groups[encoded]
	if !known {
		group := (&cursor{stream: []byte(encoded)}).group(len(g.Ranks))
		for ranks = group.Ranks; len(ranks) < group.Size; {
			ranks = append(ranks, int32(group.First+len(ranks)*group.Stride))
		}
		g.groups[encoded] = ranks
	}
	return ranks
}

func (n numbering) apply(r *Rank) {
	for i := range r.Calls {
		r.Calls[i].Site = n.sites[r.Calls[i].Site]
	}
	for i := range r.Events {
		if e := &r.Events[i]; e.Kind != Done {
			if e.Comm = n.comms[e.Comm]; e.Kind == Collective {
				e.Tag = n.shapes[e.Tag]
			}
		}
	}
}
