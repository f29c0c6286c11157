package replay

import "github.com/parley-mpi/parley/internal/machine"

// A Target is what a job is replayed on. Its methods return variants.
type Target struct {
	Machine  *machine.Machine
	CPUSpeed float64 // divides computation

	shares     [keepings]float64 // that it has of what calls keep
	fitted     bool              // the network is the recording's, or a variant of it
	profiled   bool              // and that is a simulation's
	linksAlone bool
}

// elsewhere is the shares of any machine but the recording one.
var elsewhere = [keepings]float64{ownWork: 1}

// On returns the target that has another machine's links.
func On(m *machine.Machine) Target { return Target{Machine: m, CPUSpeed: 1, shares: elsewhere} }

// Home returns the machine that recorded the trace.
func (r *Recording) Home() Target {
	return Target{Machine: r.Machine, CPUSpeed: 1, shares: [keepings]float64{1, 1, 1, 1}, fitted: true, profiled: r.Profiled}
}

// LinksAlone leaves out what the calls that transfer took beyond the model of the
// links, to show how much of the replay rests on that.
func (t Target) LinksAlone() Target {
	t.linksAlone = true
	return t
}

// WithCPUSpeed divides computation by a factor.
func (t Target) WithCPUSpeed(factor float64) Target {
	t.CPUSpeed *= factor
	return t
}

// WithNetworkSpeed divides all time between hosts by a factor.
func (t Target) WithNetworkSpeed(factor float64) Target {
	t.Machine = t.Machine.WithNetworkSpeed(factor)
	t.shares[shortLag] /= factor
	t.shares[longLag] /= factor
	return t
}

// WithLatency gives the network another time for an empty message.
func (t Target) WithLatency(seconds float64) Target {
	t.Machine = t.Machine.WithLatency(seconds)
	return t
}

// WithBandwidth gives the network another rate for long messages.
func (t Target) WithBandwidth(rate float64) Target {
	if !t.fitted || t.profiled {
		t.Machine = t.Machine.WithBandwidth(rate)
		return t
	}
	// A fitted link has the pace of the hosts' software too, which a far slower
	// wire would not change. That wire becomes a bottleneck of its own.
	old := t.Machine.Network.Bandwidth()
	scaled := max(rate, old/2)
	t.Machine = t.Machine.WithBandwidth(scaled)
	t.shares[longLag] *= old / scaled
	if l := &t.Machine.Network; rate < scaled {
		l.Rate, l.Burst = rate, max(l.Burst, 1)
	}
	return t
}

// Ideal makes every message free, and ends the waits for cores.
func (t Target) Ideal() Target {
	t.Machine, t.shares, t.fitted = t.Machine.Ideal(), elsewhere, false
	return t
}
