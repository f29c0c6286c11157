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

// fit sets r.Machine, and then what each call took beyond that.
func (r *Recording) fit() error {
	memory, network := newMemoryFit(), newNetworkFit(len(r.trace.Ranks))
	fitOf := func(t *thread) (*linkFit, *machine.Delay) {
		if t.now.Network.Trips > 0 || t.now.Memory.Trips == 0 && (t.far || t.sentFar > 0) {
			return network, &t.now.Network
		}
		return memory, &t.now.Memory
	}
	pass := func(observe func(*call, *linkFit, sample)) error {
		r.Machine = &machine.Machine{
			Name: "recorded", About: "the machine that the trace was taken on", Source: "fitted to the trace's own transfers",
			Memory: memory.link(), Network: network.link(),
		}
		r.copyTime = memory.leastBeta() / 2 // a message is two copies
		_, err := r.home.run(r.Home(), func(id int32, t *thread) {
			c := &r.calls[id]
			f, account := fitOf(t)
			x := sample{*account, c.end - t.now.At, t.cause, 1}
			if c.early && x.spoke && x.bytes > bulkBytes || int(id)+1 < len(r.calls) && r.calls[id+1].listens {
				x.weight = harmless
			}
			c.listens = x.timed() && !x.spoke
			observe(c, f, x)
		})
		return err
	}
	for i := range medianPasses + meanPasses {
		if err := pass(func(_ *call, f *linkFit, x sample) { f.add(&x) }); err != nil {
			return err
		}
		memory.correct(i < medianPasses)
		network.correct(i < medianPasses)
	}
	r.Memory, r.Network = memory.evidence(), network.evidence()
	lagged := 0.0
	err := pass(func(c *call, f *linkFit, x sample) {
		switch {
		case c.waiting:
		case x.timed() && !x.outlier() && !f.capped(x.bytes):
		case f == memory:
			c.local = float32(max(x.excess, 0))
		case !x.far && x.excess > outlier*f.current.Time(x.sentFar) && (r.Network.Bandwidth || x.sentFar < bulkBytes):
			// It only started to send, and took longer than the network can account for.
			c.local = float32(x.excess)
		default:
			if x.timed() {
				lagged += x.excess
			}
			c.lag, c.long = float32(x.excess), max(x.bytes, x.sentFar) > shortBytes || x.Bandwidth > x.Latency
		}
	})
	if rate := network.shapedRate(); err == nil && rate > 0 && lagged > shapedShare*r.Time {
		return r.tryBucket(rate)
	}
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
