package judge

import "slices"

// MinBurnIn is the fewest solves from which slowing can be told.
const MinBurnIn = 8

// keptTolerance is the part of its first rate that a host must keep. It leaves
// room for the end of a processor's turbo.
const keptTolerance = 0.75

// Kept returns a host's rate at the start of a burn-in, and at its end. The first
// is a median and the second a maximum, so that noise shows no slowing.
func (h Host) Kept() (first, last float64) {
	n := len(h.BurnIn)
	if n < MinBurnIn {
		return 0, 0
	}
	return median(h.BurnIn[:max(3, n/20)]), slices.Max(h.BurnIn[n-n/4:])
}

// burnIn finds the hosts that have slowed. If most have, the room is to blame.
func (h *hearing) burnIn() {
	var burnt, slowed []int
	var kept []float64
	for _, i := range h.standing() {
		first, last := h.Hosts[i].Kept()
		if first == 0 {
			continue
		}
		burnt, kept = append(burnt, i), append(kept, last/first)
		if h.shared[i] && last < wariness*keptTolerance*first || !h.shared[i] && last < keptTolerance*first {
			slowed = append(slowed, i)
		}
	}
	usual := quantile(kept, 0.5)
	if 2*len(slowed) > len(burnt) && len(burnt) > 1 {
		h.find(OnCluster, TestBurnIn, slowed, burnt, "%s slow down under load, to %.0f%% of their first rate", h.list(slowed), 100*usual)
	}
	for _, i := range slowed {
		// A host that is only a little worse than the others has the same trouble as they.
		if first, last := h.Hosts[i].Kept(); len(burnt) == 1 || last/first < tolerances[Compute]*usual {
			h.blame(i, TestBurnIn, []int{i}, "slows down under load, from %s to %s", Compute.Format(first), Compute.Format(last))
		}
	}
}
