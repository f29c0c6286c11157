package replay

import (
	"errors"

	"github.com/parley-mpi/parley/internal/machine"
)

// The recording machine is fitted call by call, and never to the job's time. In
// a pass over the trace every call begins when it really did, so that the model
// has to say only when it ends. The difference corrects the link's time for the
// size of message that the call waited for. A few passes settle that.
const (
	medianPasses = 4 // these find the usual time, whatever the outliers
	meanPasses   = 2 // and these make the errors of the usual calls cancel

	// A call is an outlier if it took this many times longer than the model says,
	// not counting its wait for other ranks.
	outlier = 2

	// harmless is the weight in the mean of a call whose end may have held nobody
	// up. So the time of a collective, or of a burst, is that of its last message.
	harmless = 1.0 / 64

	// A network is taken to be shaped only if messages lag by this share of the job's time.
	shapedShare = 0.2
)

// A trace with more calls than this is first fitted to its beginning, so that fewer
// passes over the whole of it are needed.
const manyCalls = 1 << 17

// A fitter finds the links of a recording's machine.
type fitter struct {
	*Recording
	memory, network *linkFit
}

// fit sets r.Machine, and then what each call took beyond that.
func (r *Recording) fit() error {
	f := fitter{r, newMemoryFit(), newNetworkFit(len(r.trace.Ranks))}
	tolerance := 0.0
	if len(r.calls) > manyCalls {
		if err := f.settle(len(r.calls)/64, true, medianPasses, 0); err != nil {
			return err
		}
		tolerance = 0.1
	}
	if err := f.settle(len(r.calls), true, medianPasses, tolerance); err != nil {
		return err
	}
	if err := f.settle(len(r.calls), false, meanPasses, tolerance); err != nil {
		return err
	}
	r.Memory, r.Network = f.memory.evidence(), f.network.evidence()
	lagged := 0.0
	err := f.pass(len(r.calls), func(c *call, link *linkFit, x *sample) {
		if r.keep(c, link, x); c.keeping >= shortLag && x.timed() {
			lagged += float64(c.kept)
		}
	})
	if rate := f.network.shapedRate(); err == nil && rate > 0 && lagged > shapedShare*r.Time {
		return r.tryBucket(rate)
	}
	return err
}

// settle corrects the links in up to so many passes, until one moves them by less than the tolerance.
func (f *fitter) settle(calls int, median bool, passes int, tolerance float64) error {
	for range passes {
		if err := f.pass(calls, func(_ *call, link *linkFit, x *sample) { link.add(x) }); err != nil {
			return err
		}
		if max(f.memory.correct(median), f.network.correct(median)) < tolerance {
			break
		}
	}
	return nil
}

// pass compares about so many of the first calls with the links as they stand.
func (f *fitter) pass(calls int, observe func(*call, *linkFit, *sample)) error {
	f.Machine = &machine.Machine{
		Name: "recorded", About: "the machine that the trace was taken on", Source: "fitted to the trace's own transfers",
		Memory: f.memory.link(), Network: f.network.link(),
	}
	f.copyTime = f.memory.leastBeta() / 2 // a message is two copies
	var x sample
	_, err := f.home.run(f.Home(), func(id int32, t *thread) bool {
		c, link, account := &f.calls[id], f.memory, &t.now.Memory
		if t.now.Network.Trips > 0 || t.now.Memory.Trips == 0 && (t.far || t.sentFar > 0) {
			link, account = f.network, &t.now.Network
		}
		x.Delay, x.excess, x.cause, x.weight = *account, c.end-t.now.At, t.cause, 1
		if c.early && x.spoke && x.bytes > bulkBytes || int(id)+1 < len(f.calls) && f.calls[id+1].listens {
			x.weight = harmless
		}
		c.listens = x.timed() && !x.spoke
		observe(c, link, &x)
		calls--
		return calls >= 0
	})
	return err
}

// tryBucket gives the network a token bucket of this rate, unless the job got more
// through than that allows. Its lags then scale as those of so slow a link.
func (r *Recording) tryBucket(rate float64) error {
	const burst, slack = 32 << 10, 1.01
	shaped := r.Home()
	shaped.Machine = new(*r.Machine)
	shaped.Machine.Network.Rate, shaped.Machine.Network.Burst = rate, burst
	var without, with float64
	if err := errors.Join(r.home.time(&without, r.Home()), r.home.time(&with, shaped)); err != nil {
		return err
	}
	if with <= slack*without {
		r.Machine, r.Network.Bandwidth = shaped.Machine, true
	}
	return nil
}

// A sample is how one call compares with the model.
type sample struct {
	machine.Delay         // on the link, in the model, since the last rank that it waited for came
	excess        float64 // of the recorded time over the model's
	cause
	weight float64
}

func (x *sample) modelled() float64 { return x.Latency + x.Bandwidth }

// timed reports whether the call ended when a message had crossed the link.
// Any other had nobody to wait for, or waited only for room.
func (x *sample) timed() bool { return x.arrival && x.Trips > 0 }

func (x *sample) outlier() bool { return x.excess > (outlier-1)*x.modelled() }
