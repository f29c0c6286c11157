package replay

import (
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/machine"
)

// Slowdowns are the fractions of the run time for which a [Prediction] has tolerances.
var Slowdowns = [...]float64{0.01, 0.05, 0.10}

// A Prediction is a job's time on a target, and how that depends on its link:
// the network, or shared memory if the job is on one host.
type Prediction struct {
	Result
	Link    machine.Link
	Network bool          // Link is the network
	Path    machine.Delay // what the critical path spends on Link

	// Tolerances are the added latencies that slow the job by each of the Slowdowns.
	// They are infinite if no latency would.
	Tolerances [len(Slowdowns)]float64
}

// Time returns the predicted time.
func (p *Prediction) Time() float64 { return p.End.At }

// Split divides the time along the critical path, counting both kinds of link.
func (p *Prediction) Split() (computation, latency, bandwidth float64) {
	latency, bandwidth = p.End.Memory.Latency+p.End.Network.Latency, p.End.Memory.Bandwidth+p.End.Network.Bandwidth
	return max(p.End.At-latency-bandwidth, 0), latency, bandwidth
}

// ByLatency returns the derivative of the time by the link's latency, and the
// same in per cent for each per cent.
func (p *Prediction) ByLatency() (slope, relative float64) {
	return p.Path.Trips, p.share(p.Path.Trips * p.Link.Latency())
}

// ByBandwidth is ByLatency for the time of a byte, which is 1/bandwidth. Its slope is in bytes.
func (p *Prediction) ByBandwidth() (slope, relative float64) {
	if p.Path.Bandwidth <= 0 || math.IsInf(p.Link.Bandwidth(), 1) {
		return 0, 0
	}
	return p.Path.Bandwidth * p.Link.Bandwidth(), p.share(p.Path.Bandwidth)
}

func (p *Prediction) share(seconds float64) float64 {
	if p.End.At == 0 {
		return 0
	}
	return seconds / p.End.At
}

// linkOf returns the link that a job's sensitivities are to, and pathOf its account.
func (j *Job) linkOf(m *machine.Machine) *machine.Link {
	if j.placement.Spread() {
		return &m.Network
	}
	return &m.Memory
}

func (j *Job) pathOf(end machine.Instant) machine.Delay {
	if j.placement.Spread() {
		return end.Network
	}
	return end.Memory
}

// Delayed returns the target in which the job's link has more latency.
func (j *Job) Delayed(t Target, seconds float64) Target {
	t.Machine = new(*t.Machine)
	l := j.linkOf(t.Machine)
	*l = l.WithLatency(l.Latency() + seconds)
	return t
}

// Predict replays the job, and then a few times more to find its tolerances.
func (j *Job) Predict(t Target) (*Prediction, error) {
	result, err := j.Run(t)
	if err != nil {
		return nil, err
	}
	p := &Prediction{Result: result, Link: *j.linkOf(t.Machine), Network: j.placement.Spread(), Path: j.pathOf(result.End)}
	agreement := 0.0
	if len(j.calls) > manyCalls {
		agreement = 0.02 // runs are dear, and the jumps of so many calls even out
	}
	known := []tangent{{0, p.Time(), p.Path.Trips}}
	for i, slowdown := range slices.Backward(Slowdowns[:]) { // the runs for the largest bracket the others
		p.Tolerances[i], err = tolerance(&known, slowdown*p.Time(), agreement, func(added float64) (tangent, error) {
			result, err := j.Run(j.Delayed(t, added))
			return tangent{added, result.End.At, j.pathOf(result.End).Trips}, err
		})
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// A tangent is the run time at some added latency, with its slope.
type tangent struct{ added, time, slope float64 }

// tolerance returns the added latency that costs so much time, and adds the runs
// that it makes to known, whose first has none added.
//
// The time is the longest of many paths, each linear in the latency. So it is
// convex: the answer lies between the chord's and that of Newton's method, and a
// few steps bring those within the agreement. Contention can bend it the other way
// or make it jump, and bisection then takes over.
func tolerance(known *[]tangent, cost, agreement float64, run func(added float64) (tangent, error)) (float64, error) {
	const precision, newtonRuns, mostRuns = 1e-3, 6, 30
	goal := (*known)[0].time + cost
	// Any one crossing would reach the goal with this much latency.
	enough := 2 * goal
	for runs := 0; ; runs++ {
		below, above, guess := (*known)[0], tangent{added: math.Inf(1)}, enough
		for _, x := range *known {
			if math.Abs(x.time-goal) <= precision*cost {
				return x.added, nil
			}
			if x.time > goal && x.added < above.added {
				above = x
			}
		}
		for _, x := range *known {
			if x.time < goal && x.added < above.added && x.added > below.added {
				below = x
			}
		}
		low, high := below.added, above.added
		for _, x := range *known {
			if root := x.added + (goal-x.time)/x.slope; root > low {
				guess = min(guess, root)
			}
		}
		chord := low + (high-low)*(goal-below.time)/(above.time-below.time)
		switch {
		case math.Abs(guess-chord) <= agreement*guess && guess < high:
			return (guess + chord) / 2, nil
		case low >= enough:
			return math.Inf(1), nil
		case high-low <= precision*low || runs == mostRuns:
			return low, nil
		case guess >= high || runs >= newtonRuns:
			guess = min((low+high)/2, enough)
		}
		x, err := run(guess)
		if err != nil {
			return 0, err
		}
		*known = append(*known, x)
	}
}
