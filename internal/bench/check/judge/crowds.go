package judge

import (
	"cmp"
	"slices"
)

// maxSenders is the most hosts that send to one.
const maxSenders = 16

// crowds judges what many pairs achieve at once, against one of them alone. No
// survey has such figures, so their cases are always tried.
func (h *hearing) crowds(m Metric) {
	known := slices.ContainsFunc(h.Findings, func(f Finding) bool { return f.Scope == OnUplink })
	for i, pairs := range patterns(m, h.standing()) {
		pairs = slices.DeleteFunc(pairs, func(p Pair) bool { return h.Best(Subject{Bandwidth, p}) == 0 })
		if len(pairs) < 2 {
			continue
		}
		slowest := Subject{Bandwidth, slices.MinFunc(pairs, func(a, b Pair) int {
			return cmp.Compare(h.Best(Subject{Bandwidth, a}), h.Best(Subject{Bandwidth, b}))
		})}
		controls := []Test{slowest.test()}
		if j := slices.IndexFunc(pairs, func(p Pair) bool { return h.shared[p.From] || h.shared[p.To] }); j >= 0 {
			controls = append(controls, loopback(pairs[j].To))
		}
		c := Case{OnCluster, Subject{m, Pair{i, i}}}
		// Behind an uplink that is known to be slow, it is measured and not judged.
		o := cleared
		if len(h.Trials[c]) == 0 || !known && !slices.ContainsFunc(h.Trials[c], h.crowdClear) {
			o = h.try(c, h.barBeside, func(int) (Test, []Test) { return Test{m, pairs}, controls })
		}
		if o == pending {
			return
		}
		best := h.bestTrial(c)
		if h.Crowds = append(h.Crowds, best); o == convicted {
			h.findCrowd(best)
			return
		}
	}
}

// patterns returns the sets of pairs that run at once. Host lists mostly follow the
// racks, so the worst bisection is mostly that of the list. The last is for lists
// that alternate between racks.
func patterns(m Metric, hosts []int) [][]Pair {
	if m == Incast {
		var pairs []Pair
		for i, senders := 0, min(len(hosts)-1, maxSenders); i < senders; i++ {
			pairs = append(pairs, Pair{hosts[i*(len(hosts)-1)/senders], hosts[len(hosts)-1]})
		}
		return [][]Pair{pairs}
	}
	var there, back, neighbours []Pair
	for i := range len(hosts) / 2 {
		a, b := hosts[i], hosts[(len(hosts)+1)/2+i]
		there, back, neighbours = append(there, Pair{a, b}), append(back, Pair{b, a}), append(neighbours, Pair{hosts[2*i], hosts[2*i+1]})
	}
	return [][]Pair{there, back, neighbours}
}

// crowdDue returns the sum that a crowd must reach, given the bandwidth of one pair
// alone.
func (h *hearing) crowdDue(crowd Test, alone float64) float64 {
	due := alone
	if crowd.Metric == Bisection {
		due *= float64(len(crowd.Pairs))
		if h.Baseline != nil && h.Baseline.Bisected > 0 {
			due = min(due, h.Baseline.bisectionBy(due))
		}
	}
	return tolerances[crowd.Metric] * due
}

// bisectionBy returns what a baseline leads one to expect of pairs that move full
// when each runs alone. A thin bisection shows the network's design. One that kept up
// with its pairs shows no limit, since they may have been fewer or slower.
func (f *Figures) bisectionBy(full float64) float64 {
	var alone []float64
	for _, p := range patterns(Bisection, newHearing(f).standing())[0] {
		alone = append(alone, f.Best(Subject{Bandwidth, p}))
	}
	if then := median(alone) * float64(len(alone)); then > 0 && f.Bisected >= tolerances[Bisection]*then {
		return full * f.Bisected / then
	}
	return f.Bisected
}

// crowdBar returns what a crowd had to reach, given what one pair and a loopback do.
func (h *hearing) crowdBar(t Trial, alone, loopback float64) float64 {
	bar := h.crowdDue(t.Suspect, alone)
	if len(t.Controls) > 1 {
		// Pairs that share a machine may get no more between them than its cores give one.
		bar = min(bar, max(alone/4, loopback/16))
	}
	return bar
}

// barBeside is the bar by the controls of a trial.
func (h *hearing) barBeside(t Trial) float64 {
	return h.crowdBar(t, t.Beside[0], t.Beside[len(t.Beside)-1])
}

// crowdClear reports whether a crowd has done well even by the best of all controls.
func (h *hearing) crowdClear(t Trial) bool {
	var loopback float64
	for i := range h.Hosts {
		loopback = max(loopback, h.Best(Subject{Bandwidth, Pair{i, i}}))
	}
	return t.Got >= h.crowdBar(t, h.alone(t), loopback)
}

// alone returns the best bandwidth of a crowd's control.
func (h *hearing) alone(t Trial) float64 { return h.Best(Subject{Bandwidth, t.Controls[0].Pairs[0]}) }

func (h *hearing) findCrowd(t Trial) {
	m, pairs := t.Suspect.Metric, t.Suspect.Pairs
	var senders, receivers []int
	for _, p := range pairs {
		senders, receivers = append(senders, p.From), append(receivers, p.To)
	}
	receivers = slices.Compact(receivers)
	scope, what := OnUplink, "an uplink is thin"
	if m == Incast {
		scope, what = OnCluster, "many-to-one traffic collapses"
	}
	h.find(scope, m.String(), senders, h.standing(), "%s: %s send to %s at %s in all, against %s for one pair alone",
		what, h.list(senders), h.list(receivers), m.Format(t.Got), m.Format(h.alone(t)))
}
