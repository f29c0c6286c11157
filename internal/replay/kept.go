package replay

// A keeping says why a call took longer than the model of the links, and so on
// which machines it still would.
type keeping uint8

const (
	ownWork  keeping = iota // packing, page faults or a disk, which count as computation everywhere
	stall                   // a wait for a core, or a copy that shared memory put off: on the recording machine alone
	shortLag                // the recording network's, for a short message
	longLag                 // and for a long one
	nothing                 // it only polled, for what a later call got
	keepings
)

// A call that another rank held up has done no more work of its own than this,
// and this for each of its bytes.
const mostOwnWork, mostOwnWorkPerByte = 200e-6, 20e-9

// keep gives a call what it took beyond the fitted link.
func (r *Recording) keep(c *call, f *linkFit, x *sample) {
	switch {
	case c.keeping == nothing, x.timed() && !x.outlier() && !f.capped(x.bytes):
	case f.memory,
		// It only started to send, and took longer than the network can account for.
		!x.far && x.excess > outlier*f.current.Time(x.sentFar) && (r.Network.Bandwidth || x.sentFar < bulkBytes):
		if c.kept = float32(max(x.excess, 0)); r.stalled(c, x) {
			c.keeping = stall
		}
	case max(x.bytes, x.sentFar) > shortBytes || x.Bandwidth > x.Latency:
		c.kept, c.keeping = float32(x.excess), longLag
	default:
		c.kept, c.keeping = float32(x.excess), shortLag
	}
}

// stalled reports whether a call's excess is not the program's own work.
func (r *Recording) stalled(c *call, x *sample) bool {
	switch {
	case c.communicates && r.home.placement.Crowded:
		return true // such calls are where ranks hand over their cores
	case x.timed() || x.bytes > 0:
		return x.excess > mostOwnWork+mostOwnWorkPerByte*float64(c.bytes)
	}
	// The model moves a long message while its ranks compute, and shared memory once they wait.
	return x.ended && c.bytes > memoryEager && x.excess < float64(c.bytes)/slowestMemoryRate
}
