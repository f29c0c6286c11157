package replay

import "github.com/parley-mpi/parley/internal/machine"

// A Target is what a job is replayed on. Its methods return variants.
type Target struct {
	Machine  *machine.Machine
	CPUSpeed float64 // divides computation

	// The recorded lags belong to the recorded network. These are the shares that
	// the target has of them, for short messages and for long.
	shortLags, longLags float64
	fitted              bool // the network is the recording's, or a variant of it
	profiled            bool // and that is a simulation's
	linksAlone          bool
}

// On returns the target that has another machine's links.
func On(m *machine.Machine) Target { return Target{Machine: m, CPUSpeed: 1} }

// Home returns the machine that recorded the trace.
func (r *Recording) Home() Target {
	return Target{Machine: r.Machine, CPUSpeed: 1, shortLags: 1, longLags: 1, fitted: true, profiled: r.Profiled}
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
	t.Machine, t.shortLags, t.longLags = t.Machine.WithNetworkSpeed(factor), t.shortLags/factor, t.longLags/factor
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
	t.Machine, t.longLags = t.Machine.WithBandwidth(scaled), t.longLags*old/scaled
	if l := &t.Machine.Network; rate < scaled {
		l.Rate, l.Burst = rate, max(l.Burst, 1)
	}
	return t
}

// Ideal makes every message free.
func (t Target) Ideal() Target {
	t.Machine, t.shortLags, t.longLags, t.fitted = t.Machine.Ideal(), 0, 0, false
	return t
}
