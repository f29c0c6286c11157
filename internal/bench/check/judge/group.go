package judge

import (
	"cmp"
	"fmt"
	"slices"
)

// tolerances are the fractions of the expected score below which a figure is suspect.
var tolerances = [...]float64{Compute: 0.8, Memory: 0.75, Disk: 0.4, Bandwidth: 0.7, Latency: 0.4, Bisection: 0.6, Incast: 0.4}

// wariness lowers a tolerance where hosts share a machine, or have only one peer.
const wariness = 0.625

// unlike lowers one further where the only peers have other processors, or more of them.
const unlike = 0.4

// easySpeed is a link speed that any processor can fill with TCP.
const easySpeed = 10e9 / 8

// A class holds the subjects that should have the same figures.
type class struct {
	metric   Metric
	hardware [2]string
	cores    int
	speed    float64 // of a link's slower end
	virtual  bool
	inside   bool // both ends are on one machine
}

func (h *hearing) class(s Subject) class {
	a, b := &h.Hosts[s.From], &h.Hosts[s.To]
	switch s.Metric {
	case Compute, Memory:
		return class{metric: s.Metric, hardware: [2]string{a.CPU}, cores: a.Cores}
	case Disk:
		return class{metric: Disk, hardware: [2]string{a.Disk}}
	}
	c := class{
		metric: s.Metric, speed: min(a.NIC.Speed, b.NIC.Speed), virtual: a.NIC.Virtual || b.NIC.Virtual,
		inside: a.Machine != "" && a.Machine == b.Machine,
	}
	if c.speed == 0 || c.speed > easySpeed || c.virtual {
		c.hardware = [2]string{min(h.models[s.From], h.models[s.To]), max(h.models[s.From], h.models[s.To])}
	}
	return c
}

// A group is the measured subjects of one class.
type group struct {
	class
	subjects    []Subject
	best, first []float64 // their scores
	tolerance   float64
	baseline    float64 // the typical score of the class in the baseline, or 0
}

// typical returns the score of a healthy member. One slow host of three slows most
// links, as does a thin uplink, so for links it is the upper quartile.
func (g *group) typical(scores []float64) float64 {
	if g.metric.OfHost() {
		return median(scores)
	}
	return quantile(scores, 0.75)
}

// groups returns those of the standing hosts.
func (h *hearing) groups(m Metric) []*group {
	var groups []*group
	byClass := make(map[class]*group)
	var g *group
	add := func(s Subject) {
		samples := h.Samples(s)
		if len(samples) == 0 {
			return
		}
		if c := h.class(s); g == nil || g.class != c { // it is mostly that of the last
			if g = byClass[c]; g == nil {
				g = &group{class: c, tolerance: tolerances[m]}
				byClass[c], groups = g, append(groups, g)
			}
		}
		g.subjects, g.best, g.first = append(g.subjects, s), append(g.best, m.score(h.Best(s))), append(g.first, m.score(samples[0]))
		if h.shared[s.From] || h.shared[s.To] {
			g.tolerance = wariness * tolerances[m]
		}
	}
	standing := h.standing()
	for _, from := range standing {
		if m.OfHost() {
			add(Subject{m, Pair{from, from}})
			continue
		}
		for _, to := range standing {
			if from != to {
				add(Subject{m, Pair{from, to}})
			}
		}
	}
	for _, g := range groups {
		if len(g.subjects) == 2 {
			g.tolerance = wariness * tolerances[m]
		}
	}
	if h.Baseline != nil {
		for _, old := range newHearing(h.Baseline).groups(m) {
			if g := byClass[old.class]; g != nil {
				g.baseline = old.typical(old.best)
			}
		}
		if i := slices.IndexFunc(groups, func(g *group) bool { return g.baseline == 0 }); i >= 0 {
			h.notef("The baseline has no %s figure for hardware like that of %s.", m, h.list(h.members(groups[i])))
		}
	}
	return groups
}

// members returns the hosts that have a part in a group, in order.
func (h *hearing) members(g *group) []int {
	has := make([]bool, len(h.Hosts))
	for _, s := range g.subjects {
		has[s.From], has[s.To] = true, true
	}
	return h.selectHosts(func(i int) bool { return has[i] })
}

// wire returns the speed of a group's links, and the part of it that they must carry.
func (h *hearing) wire(g *group) (speed, part float64) {
	switch {
	case g.metric != Bandwidth:
		return 0, 0
	case h.LinkSpeed > 0 || !g.virtual:
		return cmp.Or(h.LinkSpeed, g.speed), 0.5
	case g.inside:
		return g.speed, 0.2
	}
	return g.speed, 0.05 // a container's link claims 10 Gbit/s in front of any wire
}

// loopbackFactor is how much faster than any wire a host's loopback may be. Past
// that, it is the processor that holds TCP back.
const loopbackFactor = 3

// wholeGroup compares a group's typical figure with the baseline and the wire,
// which shows what no comparison among its members can.
func (h *hearing) wholeGroup(all *group) {
	m := all.metric
	speed, part := h.wire(all)
	saved := all.tolerance * all.baseline
	floor := max(saved, part*speed)
	if !slices.ContainsFunc(all.best, func(best float64) bool { return best < floor }) {
		return
	}
	g := &group{class: all.class, subjects: make([]Subject, 0, len(all.best)), best: make([]float64, 0, len(all.best))}
	for i, s := range all.subjects {
		if all.best[i] > 0 && !h.out[s.From] && !h.out[s.To] && !h.guilty[h.cell(s.Pair)] { // the others have findings of their own
			g.subjects, g.best = append(g.subjects, s), append(g.best, all.best[i])
		}
	}
	if len(g.subjects) == 0 || g.typical(g.best) >= floor {
		return
	}
	var slow []Subject
	for i, s := range g.subjects {
		if g.best[i] < floor {
			slow = append(slow, s)
		}
	}
	bar := func(t Trial) float64 {
		if len(t.Controls) == 0 {
			return saved
		}
		return max(saved, part*min(speed, t.Beside[0]/loopbackFactor))
	}
	c := Case{OnCluster, g.subjects[0]}
	if h.try(c, bar, func(turn int) (Test, []Test) {
		s := rotate(slow, turn)
		if speed == 0 {
			return s.test(), nil
		}
		return s.test(), []Test{loopback(s.To)}
	}) != convicted {
		return
	}
	got := h.bestTrial(c).Got
	showing := fmt.Sprintf("is %s, against %s in the baseline", m.Format(got), m.Format(m.value(all.baseline)))
	if m.score(got) >= saved {
		showing = fmt.Sprintf("is %s, on links of %s", m.Format(got), m.Format(speed))
	}
	switch hosts := h.members(g); {
	case len(hosts) == 1:
		h.blame(hosts[0], m.String(), hosts, "is slow: its %s %s", noun(m), showing)
	case len(hosts) == len(h.standing()):
		h.find(OnCluster, m.String(), nil, h.witnesses(c), "the cluster is slow everywhere: its %s %s", noun(m), showing)
	default:
		h.find(OnCluster, m.String(), hosts, h.witnesses(c), "%s are all slow: their %s %s", h.list(hosts), noun(m), showing)
	}
}

func noun(m Metric) string {
	return [...]string{"compute rate", "memory bandwidth", "disk bandwidth", "bandwidth", "latency", "bisection bandwidth", "many-to-one bandwidth"}[m]
}
