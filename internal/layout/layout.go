package layout

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// maxDepth is the most layouts that may be nested in one another.
const maxDepth = 1000

// A Layout is a datatype of the standard, but may leave the type of its elements
// open: the nil Layout is one element of whatever type it is compiled for.
// A Layout is immutable, and safe for concurrent use. Bad arguments surface when
// it is compiled.
type Layout struct {
	name    name
	members []*Layout
	build   func(b *builder, members []*Plan)
	err     error
	depth   int
	open    bool
	plans   atomic.Pointer[compiled]
}

// A name describes a layout. It is put into words only for an error, since that takes
// longer than to make the layout.
type name func() string

// compiled is a list of a layout's plans, by element type.
type compiled struct {
	elem *Type // nil if the layout is not open
	plan Plan
	next *compiled
}

func derive(name name, members []*Layout, build func(*builder, []*Plan)) *Layout {
	l := &Layout{name: name, members: members, build: build, depth: 1, open: len(members) == 0}
	for _, m := range members {
		if l.open = l.open || m.Open(); m != nil {
			l.depth = max(l.depth, m.depth+1)
		}
	}
	if l.depth > maxDepth {
		return refuse(name, "is nested more than %d deep", maxDepth)
	}
	return l
}

// wrap is derive for a layout with a single member.
func (l *Layout) wrap(name name, build func(*builder, []*Plan)) *Layout {
	return derive(name, []*Layout{l}, build)
}

func refuse(name name, format string, args ...any) *Layout {
	return &Layout{name: name, err: fmt.Errorf("%s %s", name(), fmt.Sprintf(format, args...))}
}

// Open reports whether the layout depends on the element type.
func (l *Layout) Open() bool { return l == nil || l.open }

func (l *Layout) String() string {
	if l == nil {
		return "the zero Layout"
	}
	return l.name()
}

// Compile returns the plan of l for elements of type elem, which [TypeFor] gave.
// Only the first call for a type allocates.
func (l *Layout) Compile(elem *Type) (*Plan, error) {
	if l == nil {
		if l = elem.Layout; elem.Partial {
			return nil, errors.New("a layout must state its types if the buffer mixes several")
		}
	}
	key := elem
	if !l.open {
		key = nil
	}
	known := l.plans.Load()
	for c := known; c != nil; c = c.next {
		if c.elem == key {
			return &c.plan, nil
		}
	}
	if l.err != nil {
		return nil, l.err
	}
	for _, m := range l.members { // first, so that one builder serves all levels
		if _, err := m.Compile(elem); err != nil {
			return nil, err
		}
	}
	c := &compiled{elem: key, next: known}
	b := newBuilder(&c.plan)
	defer b.release()
	for _, m := range l.members {
		p, _ := m.Compile(elem)
		b.members = append(b.members, p)
	}
	if len(l.members) == 0 {
		b.plan.Elem = elem
	}
	l.build(b, b.members)
	b.finish()
	if b.tooLarge {
		return nil, fmt.Errorf("%v %w", l, errTooLarge)
	}
	l.plans.CompareAndSwap(known, c)
	return &c.plan, nil
}

// A Unit is what a stride or displacement counts.
type Unit bool

const (
	Extents Unit = false // of the inner layout
	Bytes   Unit = true
)

func (u Unit) of(p *Plan) int {
	if u == Bytes {
		return 1
	}
	return p.Extent
}

// spell returns the name of a constructor in this unit.
func (u Unit) spell(inExtents, inBytes string) string {
	if u == Bytes {
		return inBytes
	}
	return inExtents
}

const negative = "has a negative argument"

// Contiguous returns count instances of l.
func (l *Layout) Contiguous(count int) *Layout {
	name := func() string { return fmt.Sprintf("Contiguous(%d)", count) }
	if count < 0 {
		return refuse(name, negative)
	}
	return l.wrap(name, func(b *builder, p []*Plan) { b.add(p[0], 0, 1, count, 0) })
}

// Vector returns count blocks of blockLen instances of l, stride units apart.
func (l *Layout) Vector(count, blockLen, stride int, unit Unit) *Layout {
	name := func() string {
		return fmt.Sprintf("%s(%d, %d, %d)", unit.spell("Vector", "Hvector"), count, blockLen, stride)
	}
	if count < 0 || blockLen < 0 {
		return refuse(name, negative)
	}
	return l.wrap(name, func(b *builder, p []*Plan) { b.add(p[0], 0, count, blockLen, b.times(stride, unit.of(p[0]))) })
}

// Indexed returns blocks of blockLens[i] instances of l, at displs[i] units.
func (l *Layout) Indexed(blockLens, displs []int, unit Unit) *Layout {
	name := listName(unit.spell("Indexed", "Hindexed"), len(displs))
	if refused := checkBlocks(name, blockLens, displs); refused != nil {
		return refused
	}
	return l.indexed(name, slices.Clone(blockLens), displs, unit)
}

// IndexedBlock is Indexed with blocks of one length.
func (l *Layout) IndexedBlock(blockLen int, displs []int, unit Unit) *Layout {
	name := listName(unit.spell("IndexedBlock", "HindexedBlock"), len(displs))
	if blockLen < 0 {
		return refuse(name, "has the negative length %d", blockLen)
	}
	return l.indexed(name, []int{blockLen}, displs, unit)
}

func (l *Layout) indexed(name name, blockLens, displs []int, unit Unit) *Layout {
	displs = slices.Clone(displs)
	return l.wrap(name, func(b *builder, p []*Plan) { b.addList(p[0], blockLens, displs, unit.of(p[0])) })
}

func listName(constructor string, blocks int) name {
	return func() string { return fmt.Sprintf("%s of %d blocks", constructor, blocks) }
}

// Struct returns blocks of blockLens[i] instances of members[i], at displs[i]
// bytes. It takes over members.
func Struct(blockLens, displs []int, members []*Layout) *Layout {
	name := listName("Struct", len(displs))
	if refused := checkBlocks(name, blockLens, displs); refused != nil {
		return refused
	}
	if len(members) != len(displs) {
		return refuse(name, "has %d layouts", len(members))
	}
	blockLens, displs = slices.Clone(blockLens), slices.Clone(displs)
	return derive(name, members, func(b *builder, members []*Plan) {
		for i, p := range members {
			b.add(p, displs[i], 1, blockLens[i], 0)
		}
	})
}

// checkBlocks returns a layout that refuses bad blocks, or nil.
func checkBlocks(name name, blockLens, displs []int) *Layout {
	if len(blockLens) != len(displs) {
		return refuse(name, "has %d lengths", len(blockLens))
	}
	if i := slices.IndexFunc(blockLens, func(n int) bool { return n < 0 }); i >= 0 {
		return refuse(name, "has the negative length %d in block %d", blockLens[i], i)
	}
	return nil
}

// Resized returns l with another lower bound and extent, in bytes.
func (l *Layout) Resized(lb, extent int) *Layout {
	name := func() string { return fmt.Sprintf("Resized(%d, %d)", lb, extent) }
	return l.wrap(name, func(b *builder, p []*Plan) {
		b.add(p[0], 0, 1, 1, 0)
		b.resize(lb, extent)
	})
}

// Untyped returns the bytes of l as [Packed] ones.
func (l *Layout) Untyped() *Layout {
	return l.wrap(l.String, func(b *builder, p []*Plan) {
		bytes := *p[0]
		bytes.Elem = TypeFor[Packed]()
		bytes.types = term{bytes.Elem.types.of, bytes.Size}
		b.add(&bytes, 0, 1, 1, 0)
	})
}

// Closed returns the plan of a layout that is not open and has been compiled, and
// otherwise nil. It is the quick form of Compile.
func (l *Layout) Closed() *Plan {
	if l != nil {
		if c := l.plans.Load(); c != nil && c.elem == nil {
			return &c.plan
		}
	}
	return nil
}
