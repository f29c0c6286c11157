package judge

import "slices"

// hosts judges one of the hosts' own metrics.
func (h *hearing) hosts(m Metric) {
	groups := h.groups(m)
	var peerless []int
	for _, g := range groups {
		var suspects, healthy []Subject
		sorted := slices.Sorted(slices.Values(g.best))
		for i, s := range g.subjects {
			if g.best[i] == 0 || g.best[i] < g.tolerance*g.expected(g.best[i], sorted) {
				suspects = append(suspects, s)
			} else {
				healthy = append(healthy, s)
			}
		}
		tolerance := g.tolerance
		if len(g.subjects) == 1 && len(suspects) == 0 {
			// A host with fewer cores than its kin must at least do its share.
			if i := slices.IndexFunc(groups, func(kin *group) bool { return kin.hardware == g.hardware && kin.cores > g.cores }); i >= 0 {
				kin := groups[i]
				tolerance, healthy = unlike*kin.tolerance*float64(g.cores)/float64(kin.cores), kin.subjects
				if g.best[0] < tolerance*median(kin.best) {
					suspects = g.subjects
				}
			}
			if g.baseline == 0 && len(suspects) == 0 {
				peerless = append(peerless, g.subjects[0].From)
			}
		}
		for _, s := range suspects {
			h.tryFigure(s, tolerance, healthy)
		}
		if h.Final() {
			h.wholeGroup(g)
		}
	}
	if len(peerless) > 0 && len(h.Hosts) > 1 {
		h.notef("The %s of %s has neither a baseline nor peers with the same hardware to be judged by.", noun(m), h.list(peerless))
	}
}

// tryFigure tries one of a host's own figures, beside each of the controls in turn.
func (h *hearing) tryFigure(s Subject, tolerance float64, controls []Subject) {
	c := Case{OnHost, s}
	if h.try(c, against(tolerance), func(turn int) (Test, []Test) {
		if len(controls) == 0 {
			return s.test(), nil
		}
		return s.test(), []Test{rotate(controls, turn).test()}
	}) == convicted {
		h.blame(s.From, s.Metric.String(), h.witnesses(c), "%s", h.complaint(c, "its "+noun(s.Metric)))
	}
}

// expected returns the score that a member should have, given its own and those of all: the
// median of the others. Most of those may be slow too. Then the best of them counts, as far as the
// baseline bears it out, or half of it, since no processor is twice as fast as its twin.
func (g *group) expected(own float64, sorted []float64) float64 {
	i, _ := slices.BinarySearch(sorted, own)
	others := slices.Concat(sorted[:i], sorted[i+1:])
	if len(others) == 0 {
		return 0
	}
	best := slices.Max(others)
	expected := max(median(others), min(g.baseline, best))
	if g.metric == Compute {
		expected = max(expected, best/2)
	}
	return expected
}

// complaint returns what follows the name of a convicted host or link.
func (h *hearing) complaint(c Case, what string) string {
	if h.bestTrial(c).Got == 0 {
		return h.showing(c)
	}
	return "is slow: " + what + " " + h.showing(c)
}
