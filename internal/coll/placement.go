package coll

import (
	"slices"
	"sort"
	"sync"
)

// A Placement says which ranks of a communicator share a host. It lines them up
// host by host, so that the ranks of a host, or of neighbouring hosts, have a
// range of places. It takes O(P) memory, and serves one schedule at a time.
type Placement struct {
	*lineup

	ladders map[shape]*ladder
	terms   []term // room for a tally

	offsets, cuts []int // room, which grows to at most P+1
}

// A lineup is the part of a Placement that is the same on every rank. It is immutable.
type lineup struct {
	ranks, places []int32 // by place, and by rank
	starts        []int   // each host's first place, and then P

	smallest, largest int  // hosts, in ranks
	sorted            bool // each rank's place is its rank
	subtrees          int  // the most that the ranks of one host fall into
}

// An Atlas lets the ranks of one process share the memory of their placements, for
// groups that are evenly spaced. A nil Atlas shares nothing.
type Atlas struct {
	mu      sync.Mutex
	lineups map[[3]int]*lineup
}

// keptLineups bounds an Atlas.
const keptLineups = 256

// Place is [Place]. The hosts must be the same in every call.
func (a *Atlas) Place(g *Group, hosts []int32) *Placement {
	if a == nil || g.ranks != nil {
		return Place(g, hosts)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	key := [3]int{g.first, g.stride, g.size}
	if l := a.lineups[key]; l != nil {
		return l.placement()
	}
	p := Place(g, hosts)
	if p != nil {
		if a.lineups == nil || len(a.lineups) == keptLineups {
			a.lineups = make(map[[3]int]*lineup)
		}
		a.lineups[key] = p.lineup
	}
	return p
}

func (l *lineup) placement() *Placement {
	return &Placement{lineup: l, ladders: make(map[shape]*ladder)}
}

// room returns n elements of a slice that is kept for its memory.
func room(kept *[]int, n int) []int {
	*kept = slices.Grow((*kept)[:0], n)
	return (*kept)[:n]
}

// Place returns the placement of a group, given the host of each rank of the
// job. It returns nil if the group is on one host.
func Place(g *Group, hosts []int32) *Placement {
	if hosts == nil {
		return nil
	}
	return place(g, func(rank int) int { return int(hosts[rank]) })
}

func place(g *Group, hostOf func(jobRank int) int) *Placement {
	spread := false
	for rank := 1; rank < g.Size() && !spread; rank++ {
		spread = hostOf(int(g.JobRank(rank))) != hostOf(int(g.JobRank(0)))
	}
	if !spread {
		return nil
	}
	var residents [][]int32 // in the order of the hosts' lowest ranks
	index := make(map[int]int)
	for rank := range g.Size() {
		host := hostOf(int(g.JobRank(rank)))
		if _, known := index[host]; !known {
			index[host], residents = len(residents), append(residents, nil)
		}
		residents[index[host]] = append(residents[index[host]], int32(rank))
	}
	p := (&lineup{ranks: slices.Concat(residents...), places: make([]int32, g.Size()), starts: []int{0}, smallest: g.Size()}).placement()
	for place, rank := range p.ranks {
		p.places[rank] = int32(place)
	}
	p.sorted = slices.IsSorted(p.ranks)
	for host, ranks := range residents {
		p.starts = append(p.starts, p.starts[host]+len(ranks))
		p.smallest, p.largest = min(p.smallest, len(ranks)), max(p.largest, len(ranks))
		p.subtrees = max(p.subtrees, len(p.subtreesOf(p.host(host))))
	}
	return p
}

// A stretch is a range of places.
type stretch struct{ first, end int }

func (r stretch) size() int            { return r.end - r.first }
func (r stretch) holds(place int) bool { return r.first <= place && place < r.end }

func (p *Placement) hosts() int         { return len(p.starts) - 1 }
func (p *Placement) host(h int) stretch { return stretch{p.starts[h], p.starts[h+1]} }
func (p *Placement) rank(place int) int { return int(p.ranks[place]) }
func (p *Placement) place(rank int) int { return int(p.places[rank]) }

// shared reports whether some host has several ranks.
func (p *Placement) shared() bool { return p.largest > 1 }

// locate returns a rank's host, and its index among the ranks there.
func (p *Placement) locate(rank int) (host, index int) {
	host = sort.SearchInts(p.starts, p.place(rank)+1) - 1
	return host, p.place(rank) - p.starts[host]
}

// lane returns one of so many nearly equal parts of a host.
func (p *Placement) lane(host, lane, lanes int) stretch {
	h := p.host(host)
	return stretch{h.first + lane*h.size()/lanes, h.first + (lane+1)*h.size()/lanes}
}

// locateLane is locate for the lane that holds the rank.
func (p *Placement) locateLane(rank, lanes int) (host, lane int) {
	host, index := p.locate(rank)
	return host, ((index+1)*lanes - 1) / p.host(host).size()
}

// leader returns the rank that speaks for a stretch: the root, or else the first.
func (p *Placement) leader(r stretch, root int) int {
	if r.holds(p.place(root)) {
		return root
	}
	return p.rank(r.first)
}

// runs yields the longest stretches whose ranks are consecutive.
func (p *Placement) runs(yield func(stretch) bool) {
	for first, end := 0, 1; end <= len(p.ranks); end++ {
		if end == len(p.ranks) || p.ranks[end] != p.ranks[end-1]+1 {
			if !yield(stretch{first, end}) {
				return
			}
			first = end
		}
	}
}
