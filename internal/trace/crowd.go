package trace

import (
	"cmp"
	"slices"
	"time"
)

// A Crowd is the ranks of a machine that has fewer cores than ranks.
type Crowd struct {
	Name  string
	Cores int
	Ranks []int
}

// Crowds returns the machines on which ranks had to share cores.
func (t *Trace) Crowds() (crowds []Crowd) {
	type machine struct {
		name string
		host int // or None, if several divide it
	}
	index := make(map[machine]int32)
	for rank := range t.Ranks {
		h := &t.Hosts[t.Ranks[rank].Host]
		key := machine{h.Name, t.Ranks[rank].Host}
		if h.Whole > 0 {
			key.host = None
		}
		i := intern(index, key, &crowds, func() Crowd { return Crowd{Name: h.Name, Cores: cmp.Or(h.Whole, h.Cores)} })
		crowds[i].Ranks = append(crowds[i].Ranks, rank)
	}
	if crowds = slices.DeleteFunc(crowds, func(c Crowd) bool { return c.Cores == 0 || len(c.Ranks) <= c.Cores }); len(crowds) == 0 {
		return nil
	}
	return crowds
}

// Used returns the processor time of some ranks' processes, or 0 if that is unknown.
func (t *Trace) Used(ranks []int) (sum time.Duration) {
	type process struct {
		machine string
		id      int
	}
	used := make(map[process]time.Duration)
	for _, rank := range ranks {
		r := &t.Ranks[rank]
		if r.Used == 0 {
			return 0
		}
		p := process{t.Hosts[r.Host].Name, r.Process}
		more := max(r.Used-used[p], 0)
		sum, used[p] = sum+more, used[p]+more
	}
	return sum
}
