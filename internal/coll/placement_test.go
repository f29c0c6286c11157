package coll

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func blocksOf(size, k int) []int32 { return hostsBy(size, func(rank int) int { return rank / k }) }
func dealt(size, hosts int) []int32 {
	return hostsBy(size, func(rank int) int { return rank % hosts })
}

func hostsBy(size int, host func(rank int) int) []int32 {
	hosts := make([]int32, size)
	for rank := range hosts {
		hosts[rank] = int32(host(rank))
	}
	return hosts
}

// placements returns ways to put so many ranks on hosts, starting with one host.
func placements(size int) [][]int32 {
	random := rand.New(rand.NewPCG(uint64(size), 0))
	all := [][]int32{
		nil, blocksOf(size, 1), blocksOf(size, 3), blocksOf(size, 4), blocksOf(size, max(size-1, 1)), dealt(size, 2+size%3),
		hostsBy(size, func(int) int { return random.IntN(1 + size/3) }),
	}
	if size > 17 { // which have more hosts than the grid has corners
		all = [][]int32{nil, blocksOf(size, 1), blocksOf(size, 3), dealt(size, 13), blocksOf(size, size-1)}
	}
	return all
}

func (g game) schedule(rank int) *Schedule {
	group := Range(0, g.Size)
	s := &Schedule{Call: Call{Kind: g.Kind, Rank: rank}, Hosts: Place(&group, g.hosts)}
	if g.cores {
		s.Hosts, s.Cores = nil, s.Hosts
	}
	return s
}

func (g game) write(rank int, offsets []int) *Schedule {
	s := g.schedule(rank)
	g.Rank = rank
	s.Write(g.Call, offsets)
	return s
}

// traffic is what a call puts on the network.
type traffic struct {
	connections   map[[2]int]bool
	entering      []int // bytes, by host
	most, busiest int   // the most bytes that enter a host, and that a rank receives from anywhere
}

func (g game) traffic() traffic {
	t := traffic{connections: make(map[[2]int]bool), entering: make([]int, g.Size)}
	var offsets []int
	if g.Kind == ReduceScatter {
		for rank := range g.Size + 1 {
			offsets = append(offsets, rank*g.Bytes/g.Size)
		}
	}
	for rank := range g.Size {
		received := 0
		for _, step := range g.write(rank, offsets).Steps {
			if step.Action != Receive {
				continue
			}
			if received += step.Dst.Len; g.hosts[rank] != g.hosts[step.Peer] {
				t.connections[[2]int{min(rank, step.Peer), max(rank, step.Peer)}] = true
				t.entering[g.hosts[rank]] += step.Dst.Len
			}
		}
		t.busiest = max(t.busiest, received)
	}
	t.most = slices.Max(t.entering)
	return t
}

func TestOnlyLeadersConnect(t *testing.T) {
	for name, hosts := range map[string][]int32{"blocks": blocksOf(256, 32), "dealt": dealt(256, 8), "uneven": blocksOf(256, 35)} {
		all := make(map[[2]int]bool)
		for _, kind := range []Kind{Barrier, Bcast, Reduce, Allreduce, Gather, Scatter, Allgather, Alltoall, ReduceScatter} {
			g := game{Call: Call{Kind: kind, Size: 256, Bytes: 8, Unit: 8}, hosts: hosts}
			if kind == ReduceScatter {
				g.Bytes *= 256
			}
			for pair := range g.traffic().connections {
				all[pair] = true
			}
		}
		if len(all) != 8*7/2 {
			t.Errorf("%s: 8 hosts have %d connections", name, len(all))
		}
	}
}

func TestBytesEnterAHostOnce(t *testing.T) {
	const size, k, long = 48, 8, 48 << 15
	for _, hosts := range [][]int32{blocksOf(size, k), dealt(size, size/k)} {
		for _, test := range []struct {
			kind        Kind
			bytes, most int
		}{
			{Bcast, 8, 8}, {Bcast, long, long},
			{Gather, 8, 8 * (size - k)}, {Gather, long, long * (size - k)},
			{Scatter, 8, 8 * k}, {Scatter, long, long * k},
			{Allgather, 8, 8 * (size - k)}, {Allgather, long, long * (size - k)},
			{Alltoall, 8, 8 * k * (size - k)}, {Alltoall, long, long * k * (size - k)},
			{ReduceScatter, 8 * size, 8 * (size - k)}, {ReduceScatter, long, long / size * (size - k)},
			// Once to be reduced and once as a result.
			{Reduce, long, 2 * long / size * (size - k)}, {Allreduce, long, 2 * long / size * (size - k)},
		} {
			g := game{Call: Call{Kind: test.kind, Size: size, Bytes: test.bytes, Unit: 8, Exact: true}, hosts: hosts}
			if got := g.traffic().most; got > test.most+test.most/1000 {
				t.Errorf("%v: %d bytes enter a host, want %d", g, got, test.most)
			}
		}
	}
}

func TestRoundedSumsCrossOnceForEachSubtree(t *testing.T) {
	const long = 1 << 20
	for _, test := range []struct {
		hosts []int32
		most  int
	}{
		{blocksOf(32, 16), long},
		{blocksOf(48, 24), 3 * long / 2}, // the second host has two subtrees
		{dealt(32, 2), 17 * long / 2},
	} {
		g := game{Call: Call{Kind: Allreduce, Size: len(test.hosts), Bytes: long, Unit: 8}, hosts: test.hosts}
		if got := g.traffic().most; got != test.most {
			t.Errorf("%v: %d bytes enter a host, want %d", g, got, test.most)
		}
	}
}

func TestLongVectorsSpareTheLeader(t *testing.T) {
	const long = 4 << 20
	for kind, most := range map[Kind]int{Bcast: long, Reduce: 4 * long, Allreduce: 4 * long, ReduceScatter: 3 * long} {
		g := game{Call: Call{Kind: kind, Size: 128, Bytes: long, Unit: 8, Crowded: true}, hosts: blocksOf(128, 32)}
		if got := g.traffic().busiest; got > most {
			t.Errorf("%v: a rank receives %d bytes", kind, got)
		}
	}
}

func TestScratchSpaceIsBoundedAcrossHosts(t *testing.T) {
	for _, hosts := range placements(200)[1:] {
		for _, bytes := range []int{4 << 10, 100 << 10, 8 << 20} {
			g := game{Call: Call{Kind: Allreduce, Size: 200, Bytes: bytes, Unit: 8, Crowded: true}, hosts: hosts}
			if s := g.write(0, nil); s.ScratchSize+s.StageSize > 8*SegmentSize {
				t.Errorf("%v needs %d bytes", g, s.ScratchSize+s.StageSize)
			}
		}
	}
}

func TestScratchSpaceIsBoundedAcrossCores(t *testing.T) {
	for _, bytes := range []int{8, 64, bruckBlock} {
		g := game{Call: Call{Kind: Alltoall, Size: maxCoreRanks, Bytes: bytes, Crowded: true}, hosts: blocksOf(maxCoreRanks, maxCoreRanks/2), cores: true}
		if s := g.write(0, nil); s.ScratchSize > 3*ledColumn*maxCoreRanks {
			t.Errorf("blocks of %d bytes need %d", bytes, s.ScratchSize)
		}
	}
}

// Ranks that disagree find out only if their first messages meet.
func TestFirstMessagesDependOnNeitherLengthNorType(t *testing.T) {
	for _, kind := range []Kind{Bcast, Reduce, Allreduce, Gather, Scatter, Allgather, Alltoall} {
		for _, hosts := range placements(17)[1:] {
			for rank := range 17 {
				peers := func(bytes int, exact bool) (list []string) {
					for _, step := range (game{Call: Call{Kind: kind, Size: 17, Root: 5, Bytes: bytes, Unit: 8, Exact: exact}, hosts: hosts}).write(rank, nil).Steps {
						if step.Action < Wait {
							list = append(list, fmt.Sprint(step.Action, step.Peer))
						}
					}
					return list
				}
				short := peers(0, true)
				for bytes := 8; bytes < 1<<20; bytes *= 16 {
					// What a rank receives on the way down may come after more on the way up.
					if long := peers(bytes, bytes%3 == 1); !isSubsequence(short, long) || short[0] != long[0] {
						t.Fatalf("%v on %v: rank %d has %q with 0 bytes and %q with %d", kind, hosts, rank, short, long, bytes)
					}
				}
			}
		}
	}
}

func isSubsequence(part, whole []string) bool {
	for _, x := range whole {
		if len(part) > 0 && part[0] == x {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func TestRewritingAScheduleAllocatesNothing(t *testing.T) {
	for _, kind := range []Kind{Barrier, Bcast, Reduce, Allreduce, Gather, Scatter, Allgather, Alltoall} {
		g := game{Call: Call{Kind: kind, Size: 12, Bytes: 8, Unit: 8}, hosts: dealt(12, 3)}
		s := g.write(0, nil)
		if n := testing.AllocsPerRun(10, func() { s.Write(g.Call, nil) }); n > 0 {
			t.Errorf("%v: %v allocations", kind, n)
		}
	}
}

func TestRelativesFormATree(t *testing.T) {
	for _, hosts := range placements(33)[1:] {
		group := Range(0, 33)
		p, reached, crossings := Place(&group, hosts), []int{0}, 0
		for i := 0; i < len(reached); i++ {
			_, children := p.Relatives(reached[i])
			for _, child := range children {
				if parent, _ := p.Relatives(child); parent != reached[i] {
					t.Fatalf("%v: rank %d tells rank %d, which listens to rank %d", hosts, reached[i], child, parent)
				}
				if reached = append(reached, child); hosts[child] != hosts[reached[i]] {
					crossings++
				}
			}
		}
		if len(reached) != 33 || crossings != p.hosts()-1 {
			t.Errorf("%v: %d ranks are reached, in %d crossings", hosts, len(reached), crossings)
		}
	}
}
