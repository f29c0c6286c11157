package butterfly

// elementSize is the size of a complex128, in bytes.
const elementSize = 16

// A call holds a kernel's arguments. Distances are in bytes.
type call struct {
	dst, src          *complex128
	twiddles, factors *complex128
	constants         *constants
	dstGroup, dstLeg  int
	srcGroup, srcLeg  int
	groups, width     int
	ahead             [2]stream
}

// first returns the address of x, having checked that it has n elements.
func first(x []complex128, n int) *complex128 {
	_ = x[n-1]
	return &x[0]
}

func (l Legs) first(groups, legs, width int) *complex128 {
	return first(l.Data, (groups-1)*l.Group+(legs-1)*l.Leg+width)
}

func (c *call) setSource(l Legs, groups, legs, width int) {
	c.src, c.srcGroup, c.srcLeg = l.first(groups, legs, width), l.Group*elementSize, l.Leg*elementSize
	c.groups, c.width = groups, width*elementSize
}

func (c *call) setDestination(l Legs, groups, legs, width int) {
	c.dst, c.dstGroup, c.dstLeg = l.first(groups, legs, width), l.Group*elementSize, l.Leg*elementSize
}

const (
	chunk    = 256 // the bytes that are prefetched at once
	paceBits = 8
)

// A stream is memory that the kernels prefetch while they work on other memory.
// Its addresses are only hints, and need not stay valid.
type stream struct {
	at, end  uintptr
	run, gap int // the bytes of each row, and from the end of one to the next
	left     int // the bytes that remain of this row
	pace     int // bytes to prefetch for each element that is loaded, with paceBits of fraction
	gain     int // bytes to prefetch in each step of the kernel that runs
	credit   int
}

// Prefetch has the butterflies and transposes that follow bring rows × cols of m into the
// cache, bit by bit, while they load work elements. So the wait for memory
// overlaps the arithmetic. There are two streams, 0 and 1, and a call replaces
// what its stream had left. Only the kernels for amd64 take the hint.
func (u *Unit) Prefetch(i int, m Matrix, rows, cols, work int) {
	run := (cols*elementSize + chunk - 1) &^ (chunk - 1)
	at, stride := address(m.Data), m.Stride*elementSize
	u.call.ahead[i] = stream{
		at: at, end: at + uintptr((rows-1)*stride+run),
		run: run, gap: stride - run, left: run,
		pace: rows * run << paceBits / work,
	}
}
