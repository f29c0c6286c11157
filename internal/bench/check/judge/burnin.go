package judge

import "slices"

// MinBurnIn is the fewest stints from which slowing can be told.
const MinBurnIn = 8

// keptTolerance is the part of its first rate that a host must keep. It leaves
// room for the end of a processor's turbo.
const keptTolerance = 0.75

// ends returns the rates at the start of a host's burn-in, and at its end.
func (h Host) ends() (first, last []float64) {
	var rates []float64
	for _, s := range h.BurnIn {
		rates = append(rates, s.Rate)
	}
	if n := len(rates); n >= MinBurnIn {
		return rates[:min(n/2, 5)], rates[n-n/3:]
	}
	return nil, nil
}

// Kept returns a host's typical rate at the start of a burn-in and at its end, or zeros.
func (h Host) Kept() (first, last float64) {
	firsts, lasts := h.ends()
	return median(firsts), median(lasts)
}

// burnIn finds the hosts that have slowed. If most have, the room is to blame.
func (h *hearing) burnIn() {
	var burnt, slowed []int
	var kept []float64
	for _, i := range h.standing() {
		first, last := h.Hosts[i].ends()
		if first == nil {
			continue
		}
		burnt, kept = append(burnt, i), append(kept, median(last)/median(first))
		tolerance := keptTolerance
		if h.shared[i] {
			tolerance *= wariness
		}
		// Nothing is retested here, so even the best of the end must be below a poor start.
		if slices.Max(last) < tolerance*quantile(first, 0.25) {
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
