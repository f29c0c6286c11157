package machine

// An Instant is a time, with an account of the chain of delays that led to it.
// At the end of a run that chain is the critical path, and the account gives the
// derivatives of the run's time.
type Instant struct {
	At float64

	Memory, Network Delay // the rest of At is computation
}

// A Delay is the time that a chain has spent on one kind of link.
type Delay struct {
	Latency   float64 // what does not depend on the length of messages
	Bandwidth float64 // what does
	Trips     float64 // how many times a longer latency of the link would be paid
}

// Later returns the later of two instants.
func Later(a, b Instant) Instant {
	if b.At > a.At {
		return b
	}
	return a
}

// await moves i on to other, if that is later.
func (i *Instant) await(other *Instant) {
	if other.At > i.At {
		*i = *other
	}
}
