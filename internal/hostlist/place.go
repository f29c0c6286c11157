package hostlist

import (
	"fmt"
	"slices"
	"strings"
)

// Slots returns how many slots the hosts have between them.
func Slots(hosts []Host) int {
	total := 0
	for _, h := range hosts {
		total += h.Slots
	}
	return total
}

// Place returns the index of each rank's host. Ranks fill the slots in order,
// and any beyond those are shared out in proportion to them. A host's ranks are
// consecutive, unless cyclic deals one to each host in turn.
func Place(hosts []Host, ranks int, cyclic bool) ([]int, error) {
	counts := make([]int, len(hosts))
	var placed []int
	for progress := true; progress; {
		progress = false
		for i, h := range hosts {
			for turn := true; turn && counts[i] < h.Slots && len(placed) < ranks; turn = !cyclic {
				counts[i]++
				placed, progress = append(placed, i), true
			}
		}
	}
	for len(placed) < ranks {
		i := leastLoaded(hosts, counts)
		if i < 0 {
			return nil, fmt.Errorf("cannot place %d ranks: the hosts' max_slots allow %d", ranks, len(placed))
		}
		counts[i]++
		placed = append(placed, i)
	}
	if !cyclic {
		slices.Sort(placed)
	}
	return placed, nil
}

// leastLoaded returns the host that one more rank would crowd least, or -1 if
// none may take it.
func leastLoaded(hosts []Host, counts []int) int {
	best := -1
	for i, h := range hosts {
		room := h.Slots > 0 && (h.MaxSlots == 0 || counts[i] < h.MaxSlots)
		if room && (best < 0 || (counts[i]+1)*hosts[best].Slots < (counts[best]+1)*h.Slots) {
			best = i
		}
	}
	return best
}

// SetSlots gives the hosts the counts of a Slurm variable, in which "4(x2),3"
// stands for 4, 4 and 3.
func SetSlots(hosts []Host, counts string) error {
	next := 0
	for run := range strings.SplitSeq(counts, ",") {
		count, times, repeated := strings.Cut(strings.TrimSuffix(run, ")"), "(x")
		if !repeated {
			times = "1"
		}
		slots, err := number("a count", count, 1, maxSlots)
		if err != nil {
			return err
		}
		n, err := number("a repeat", times, 1, maxNames)
		if err != nil {
			return err
		}
		for i := next; i < min(next+n, len(hosts)); i++ {
			hosts[i].Slots = slots
		}
		next += n
	}
	if next != len(hosts) {
		return fmt.Errorf("%d counts for %d hosts", next, len(hosts))
	}
	return nil
}
