package replay

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parley-mpi/parley/internal/machine"
)

// A Case is one machine to predict. The zero Case is the recording machine, and
// each field that is set changes it.
type Case struct {
	Machine      *machine.Machine
	RanksPerHost int

	Latency    float64 // of the network, if HasLatency
	HasLatency bool
	Bandwidth  float64

	NetworkSpeed float64 // applies after those two
	CPUSpeed     float64
	Ideal        bool
}

// An Outcome is the prediction for a Case.
type Outcome struct {
	Case
	*Prediction
	Hosts int

	// The job needs this link, and it is the recording machine's.
	OwnMemory, OwnNetwork bool
	// The ranks wait for cores, as they did when they were recorded.
	Crowded bool
}

// A Curve is the time of a Case as one figure varies.
type Curve struct {
	Case
	X, Times []float64
}

// A Study is the answer to "what if" for one recording.
type Study struct {
	*Recording
	// Replayed is the time on the recording machine, and LinksAlone that of [Target.LinksAlone].
	Replayed, LinksAlone float64
	Unplanned            int // see [Job.Unplanned]

	Outcomes []Outcome
	// X is a speed, or a latency that is added. These are empty until [Study.Extrapolate].
	ByNetwork, ByCPU, ByLatency []Curve

	jobs struct {
		sync.Mutex
		byCrowd map[int]*Job // by the ranks on a host
	}
}

// Study predicts the cases, side by side.
func (r *Recording) Study(cases []Case) (*Study, error) {
	s := &Study{Recording: r, Outcomes: make([]Outcome, len(cases)), Unplanned: r.home.Unplanned()}
	s.jobs.byCrowd = make(map[int]*Job)
	g := newGroup()
	for i, c := range cases {
		g.Go(func() error {
			j, t, err := s.resolve(c)
			if err != nil {
				return err
			}
			s.Outcomes[i] = Outcome{
				Case: c, Hosts: j.placement.count(), Crowded: j.placement.Crowded && !c.Ideal,
				OwnMemory:  !c.Ideal && j.placement.Shared() && (c.Machine == nil || c.Machine.LacksMemory),
				OwnNetwork: !c.Ideal && j.placement.Spread() && t.fitted,
			}
			s.Outcomes[i].Prediction, err = j.Predict(t)
			return err
		})
	}
	if !r.Profiled {
		g.Go(func() error { return r.home.time(&s.LinksAlone, r.Home().LinksAlone()) })
	}
	own := slices.Index(cases, Case{})
	if own < 0 {
		g.Go(func() error { return r.home.time(&s.Replayed, r.Home()) })
	}
	err := g.Wait()
	if own >= 0 && err == nil {
		s.Replayed = s.Outcomes[own].Time()
	}
	if r.Profiled { // its calls keep nothing
		s.LinksAlone = s.Replayed
	}
	return s, err
}

func newGroup() *errgroup.Group {
	g := new(errgroup.Group)
	g.SetLimit(runtime.GOMAXPROCS(0))
	return g
}

func (j *Job) time(seconds *float64, t Target) error {
	result, err := j.Run(t)
	*seconds = result.End.At
	return err
}

// Error returns how far the replay on the recording machine is off, as a fraction of the recorded time.
func (s *Study) Error() float64 { return s.errorOf(s.Replayed) }

// LinksAloneError is Error for LinksAlone.
func (s *Study) LinksAloneError() float64 { return s.errorOf(s.LinksAlone) }

func (s *Study) errorOf(time float64) float64 {
	if s.Time == 0 {
		return 0
	}
	return time/s.Time - 1
}

// resolve returns what a case is run as.
func (s *Study) resolve(c Case) (*Job, Target, error) {
	t := s.Home()
	if c.Machine != nil {
		m := *c.Machine
		if m.LacksMemory {
			m.Memory = s.Machine.Memory
		}
		if t.Machine = &m; m.LacksNetwork {
			m.Network = s.Machine.Network
		} else {
			if !s.Profiled && s.Network.Bandwidth && 2*s.Machine.Network.Bandwidth() < m.Network.Bandwidth() {
				// The kernel took the interrupts of the slower link out of the recorded
				// computation, so that already pays for a shaper's work.
				m.Network.SenderOverhead = 0
			}
			t = On(&m)
		}
	}
	j := s.home
	if c.Machine != nil || c.RanksPerHost > 0 {
		var err error
		if j, err = s.placeOn(t.Machine.WithRanksPerHost(cmp.Or(c.RanksPerHost, t.Machine.RanksPerHost))); err != nil {
			return nil, t, err
		}
	}
	if c.HasLatency {
		t = t.WithLatency(c.Latency)
	}
	if c.Bandwidth > 0 {
		t = t.WithBandwidth(c.Bandwidth)
	}
	if t = t.WithNetworkSpeed(cmp.Or(c.NetworkSpeed, 1)).WithCPUSpeed(cmp.Or(c.CPUSpeed, 1)); c.Ideal {
		t = t.Ideal()
	}
	return j, t, nil
}

func (s *Study) placeOn(m *machine.Machine) (*Job, error) {
	hosts, err := m.Place(len(s.trace.Ranks))
	if err != nil {
		return nil, fmt.Errorf("%w; put more on each with --ranks-per-host", err)
	}
	s.jobs.Lock()
	defer s.jobs.Unlock()
	if s.jobs.byCrowd[m.RanksPerHost] == nil {
		if s.jobs.byCrowd[m.RanksPerHost], err = s.Place(hosts); err != nil {
			return nil, err
		}
	}
	return s.jobs.byCrowd[m.RanksPerHost], nil
}

// maxCurves is as many as a chart can tell apart.
const maxCurves = 8

// Extrapolate adds the curves of the outcomes. If none has a network, that curve
// is the recording machine's with a host for each rank.
func (s *Study) Extrapolate() error {
	g := newGroup()
	draw := func(curves *[]Curve, c Case, xs []float64, vary func(*Job, Target, float64) Target) {
		if len(*curves) == maxCurves || slices.ContainsFunc(*curves, func(x Curve) bool { return x.Case == c }) {
			return
		}
		curve := Curve{c, xs, make([]float64, len(xs))}
		*curves = append(*curves, curve)
		for i, x := range xs {
			g.Go(func() error {
				j, t, err := s.resolve(c)
				if err != nil {
					return err
				}
				return j.time(&curve.Times[i], vary(j, t, x))
			})
		}
	}
	speeds := []float64{0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000}
	fasterNetwork := func(_ *Job, t Target, x float64) Target { return t.WithNetworkSpeed(x) }
	fasterCPU := func(_ *Job, t Target, x float64) Target { return t.WithCPUSpeed(x) }
	for _, o := range s.Outcomes {
		if c := o.Case; o.Network && !c.Ideal {
			c.NetworkSpeed = 0
			draw(&s.ByNetwork, c, speeds, fasterNetwork)
		}
		c := o.Case
		c.CPUSpeed = 0
		draw(&s.ByCPU, c, speeds, fasterCPU)
		draw(&s.ByLatency, o.Case, []float64{1e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2}, (*Job).Delayed)
	}
	if s.ByNetwork == nil && len(s.trace.Ranks) > 1 {
		draw(&s.ByNetwork, Case{RanksPerHost: 1}, speeds, fasterNetwork)
	}
	return g.Wait()
}
