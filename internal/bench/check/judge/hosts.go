package judge

import "slices"

// hosts judges one of the hosts' own metrics.
func (h *hearing) hosts(m Metric) {
	var peerless []int
	for _, g := range h.groups(m) {
		var suspects, healthy []Subject
		for i, s := range g.subjects {
			if g.best[i] == 0 || g.best[i] < g.tolerance*g.expected(i) {
				suspects = append(suspects, s)
			} else {
				healthy = append(healthy, s)
			}
		}
		for _, s := range suspects {
			c := Case{OnHost, s}
			if h.try(c, against(g.tolerance), func(turn int) (Test, []Test) {
				if len(healthy) == 0 {
					return s.test(), nil
				}
				return s.test(), []Test{rotate(healthy, turn).test()}
			}) == convicted {
				h.blame(s.From, m.String(), h.witnesses(c), "%s", h.complaint(c, "its "+noun(m)))
			}
		}
		// Suspects make a group look slow, so they go first.
		if !slices.ContainsFunc(suspects, func(s Subject) bool { return h.out[s.From] }) && h.Final() {
			h.wholeGroup(g)
		}
		if len(g.subjects) == 1 && g.baseline == 0 {
			peerless = append(peerless, g.subjects[0].From)
		}
	}
	if len(peerless) > 0 && len(h.Hosts) > 1 {
		h.notef("The %s of %s has not been judged, for want of a host with like hardware or a baseline.", noun(m), h.list(peerless))
	}
}

// expected returns the score that the i'th member should have: the median of the
// others. Where most of them are slow, it is the baseline's, as far as one of them
// bears that out.
func (g *group) expected(i int) float64 {
	others := slices.Delete(slices.Clone(g.best), i, i+1)
	if len(others) == 0 {
		return 0
	}
	return max(median(others), min(g.baseline, slices.Max(others)))
}

// complaint returns what follows the name of a convicted host or link.
func (h *hearing) complaint(c Case, what string) string {
	if h.bestTrial(c).Got == 0 {
		return h.showing(c)
	}
	return "is slow: " + what + " " + h.showing(c)
}
