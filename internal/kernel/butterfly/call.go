package butterfly

// elementSize is the size of a complex128, in bytes.
const elementSize = 16

// A call holds a kernel's arguments. Distances are in bytes.
type call struct {
	dst, src                  *complex128
	twiddles, factors         *complex128
	constants                 *constants
	dstGroup, dstLeg          int
	srcGroup, srcLeg          int
	groups, width             int
	twiddleStep, twiddleGroup int
	lastLeg                   int // its number, for the kernel for any prime
	ahead                     stream
}

// make runs a kernel, and then lets go of the caller's memory.
func (c *call) make(kernel func(*call)) {
	kernel(c)
	c.dst, c.src = nil, nil
}

// first returns the address of x, having checked that it has n elements.
func first(x []complex128, n int) *complex128 {
	_ = x[n-1]
	return &x[0]
}

// setSource says where the legs lie, as in [Legs], and how many butterflies there
// are. It takes no struct, which the compiler would copy slowly.
func (c *call) setSource(x []complex128, group, leg, groups, legs, width int) {
	c.src, c.srcGroup, c.srcLeg = first(x, (groups-1)*group+(legs-1)*leg+width), group*elementSize, leg*elementSize
	c.groups, c.width = groups, width*elementSize
}

func (c *call) setDestination(x []complex128, group, leg, groups, legs, width int) {
	c.dst, c.dstGroup, c.dstLeg = first(x, (groups-1)*group+(legs-1)*leg+width), group*elementSize, leg*elementSize
}

// setTwiddles takes a table of n elements, of which each step and each group use up so many.
func (c *call) setTwiddles(table []complex128, n, step, group int) {
	c.twiddles, c.twiddleStep, c.twiddleGroup = first(table, n), step*elementSize, group*elementSize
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
	credit   int // bytes that are due
}

// Prefetch has the butterflies and transposes that follow bring rows × cols of m into the
// cache, bit by bit, while they load work elements. So the wait for memory
// overlaps the arithmetic. A call replaces what the last had left.
// Only the kernels for amd64 take the hint.
func (u *Unit) Prefetch(m Matrix, rows, cols, work int) {
	run := (cols*elementSize + chunk - 1) &^ (chunk - 1)
	at, stride := address(m.Data), m.Stride*elementSize
	u.call.ahead = stream{
		at: at, end: at + uintptr((rows-1)*stride+run),
		run: run, gap: stride - run, left: run, credit: 0,
		pace: rows * run << paceBits / work,
	}
}
