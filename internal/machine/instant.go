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

// Set is an assignment, made figure by figure. The compiler's would use wider loads,
// which stall on the sums that have just been stored.
func (i *Instant) Set(to *Instant) { i.At, i.Memory, i.Network = to.At, to.Memory, to.Network }

// Await moves i on to other, if that is later.
func (i *Instant) Await(other *Instant) {
	if other.At > i.At {
		i.Set(other)
	}
}
