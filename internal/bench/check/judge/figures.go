package judge

import (
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// A Metric is a kind of figure.
type Metric int

// The metrics, in the order in which they are judged.
const (
	Compute   Metric = iota // flop/s, of all a host's cores
	Memory                  // B/s, likewise
	Disk                    // B/s
	Bandwidth               // B/s, in one direction
	Latency                 // s, half a round trip
	Bisection               // B/s, from one half of the hosts to the other
	Incast                  // B/s, from many hosts to one
)

// String returns the metric's name on the command line.
func (m Metric) String() string {
	return [...]string{"compute", "memory", "disk", "bandwidth", "latency", "bisection", "incast"}[m]
}

// Unit returns that of the metric's values.
func (m Metric) Unit() string {
	switch m {
	case Compute:
		return "flop/s"
	case Latency:
		return "s"
	}
	return "B/s"
}

// Format returns a value with its unit, but a network's in bits, as it is sold.
func (m Metric) Format(value float64) string {
	if m.OfHost() || m == Latency {
		return page.Quantity(value, m.Unit())
	}
	return page.Quantity(8*value, "bit/s")
}

// OfHost reports whether the metric is that of one host.
func (m Metric) OfHost() bool { return m < Bandwidth }

// latencySlack is added to latencies before they are compared, since sleep states
// and interrupt moderation set healthy hosts apart by tens of microseconds.
const latencySlack = 50e-6

// score returns a number that is higher for a better value, and 0 for a failure.
func (m Metric) score(value float64) float64 {
	if m == Latency && value > 0 {
		return 1 / (value + latencySlack)
	}
	return value
}

// value is the inverse of score.
func (m Metric) value(score float64) float64 {
	if m == Latency && score > 0 {
		return 1/score - latencySlack
	}
	return score
}

// A Pair is a sender and a receiver, as indices of hosts. For a host's own
// figures, and for its loopback, both are that host.
type Pair struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// A Subject is what has a figure. That of a latency has From < To.
type Subject struct {
	Metric Metric
	Pair
}

// A Host is what is known of one, apart from its figures.
type Host struct {
	Name     string `json:"name"`
	Machine  string `json:"machine,omitempty"` // the same for hosts that share a kernel
	CPU      string `json:"cpu,omitempty"`
	Cores    int    `json:"cores,omitempty"`  // that the probe may use
	CPUs     int    `json:"cpus,omitempty"`   // that the system has
	Memory   int64  `json:"memory,omitempty"` // bytes
	Disk     string `json:"disk,omitempty"`   // the same for disks that should be alike
	Diskless bool   `json:"diskless,omitempty"`
	NIC      NIC    `json:"interface,omitzero"`

	// Lost says why the host could not be tested to the end. With Excused, the
	// cause may well lie elsewhere.
	Lost    string `json:"lost,omitempty"`
	Excused bool   `json:"-"`
	// Wrong describes a wrong answer that it gave in the test WrongIn.
	Wrong   string `json:"-"`
	WrongIn string `json:"-"`

	BurnIn []Stint `json:"burn_in,omitempty"`
}

// A Stint is a run of solves in a burn-in.
type Stint struct {
	End  float64 `json:"end"` // in seconds from the start
	Rate float64 `json:"rate"`
}

// A NIC is the interface through which a host reaches the others.
type NIC struct {
	Name    string  `json:"name"`
	MTU     int     `json:"mtu"`
	Speed   float64 `json:"speed,omitempty"`   // as negotiated, in B/s; 0 if unknown
	Virtual bool    `json:"virtual,omitempty"` // no hardware vouches for the speed
}

// Figures are all that has been measured. A value of 0 stands for a failure.
type Figures struct {
	Hosts    []Host
	Failures map[Subject]string // the cause of the latest
	Damaged  map[Pair]bool      // the links that have altered data
	Trials   map[Case][]Trial

	Skip      map[Metric]bool // the tests that the user has left out
	LinkSpeed float64         // if not 0, it stands in for the negotiated speeds
	Baseline  *Figures        // may be nil
	// Bisected is, in a baseline, the bisection bandwidth. It is 0 if unknown.
	Bisected float64

	// samples has a table for each metric. A judge reads all of a million pairs in each
	// of dozens of calls, for which a map is too slow.
	samples [Bisection][][]float64
}

// NewFigures returns those of hosts on which nothing has been measured.
func NewFigures(hosts []Host) *Figures {
	f := &Figures{Hosts: hosts, Failures: make(map[Subject]string), Damaged: make(map[Pair]bool), Trials: make(map[Case][]Trial)}
	for m := range Bisection {
		size := len(hosts)
		if !m.OfHost() {
			size *= size
		}
		f.samples[m] = make([][]float64, size)
	}
	return f
}

// cell returns a pair's place in a table of them all.
func (f *Figures) cell(p Pair) int { return p.From*len(f.Hosts) + p.To }

func (f *Figures) samplesOf(s Subject) *[]float64 {
	if s.Metric.OfHost() {
		return &f.samples[s.Metric][s.From]
	}
	return &f.samples[s.Metric][f.cell(s.Pair)]
}

// Samples returns the values of a host or of one pair, the oldest first.
func (f *Figures) Samples(s Subject) []float64 { return *f.samplesOf(s) }

// Add records a sample.
func (f *Figures) Add(s Subject, value float64) { *f.samplesOf(s) = append(f.Samples(s), value) }

// Best returns a subject's best value. Noise only ever makes a figure worse.
func (f *Figures) Best(s Subject) (best float64) {
	for _, value := range f.Samples(s) {
		if s.Metric.score(value) > s.Metric.score(best) {
			best = value
		}
	}
	return best
}

// quantile returns the value that has the fraction q of them below it, or 0 if
// there are none.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[min(int(q*float64(len(values))), len(values)-1)]
}

// median returns the lower of two middle values, so that half of them are at
// least as high.
func median(values []float64) float64 { return quantile(values, 0.4999) }
