package coll

import "slices"

// Ranks that share a core are to the other cores what a host is to a network:
// what they tell each other stays in one cache, and the core can run only one of
// them at a time. So some of the algorithms for hosts serve them too.

const (
	// CallsBeforeCores is how many a communicator makes before it finds its cores, since a few do not repay that.
	CallsBeforeCores = 8
	maxCoreRanks     = 1024             // a placement takes O(P) memory on each rank
	ledOperands      = 16 * SegmentSize // the most that a leader of an Allreduce collects
)

var acrossCores = [len(catalogue)][]algorithm{
	Barrier: {{onCores(barrierLeaders), nil, leaders}},
	Bcast: slices.Concat([]algorithm{
		{onCores(bcastTree), func(s *Schedule) bool { return s.Bytes >= ringBlock }, leaders},
	}, catalogue[Bcast].algorithms),
	Allreduce: slices.Concat([]algorithm{
		{onCores(allreduceLeaders), func(s *Schedule) bool { return s.width()*s.Cores.largest <= ledOperands }, leaders},
	}, catalogue[Allreduce].algorithms),
	Alltoall: slices.Concat([]algorithm{
		{onCores(alltoallLeaders), func(s *Schedule) bool {
			return s.Size > 4 && s.Bytes <= min(bruckBlock, ledColumn/s.Cores.largest)
		}, leaders},
	}, catalogue[Alltoall].algorithms),
	Allgather:  allgathersOnCores,
	Allgatherv: allgathersOnCores,
}

var allgathersOnCores = slices.Concat([]algorithm{
	{onCores(allgatherLeaders), func(s *Schedule) bool { return s.blocks(Out, 0, s.Size).Len/s.Size < ringBlock }, leaders},
}, allgathers)

func onCores(write func(*Schedule)) func(*Schedule) {
	return func(s *Schedule) {
		s.Hosts = s.Cores
		write(s)
		s.Hosts = nil
	}
}

// findCores is called before each collective, and acts before the same one on all ranks.
func (r *Runner) findCores() {
	if r.CoreOf == nil || r.sequence.Load() < CallsBeforeCores {
		return
	}
	if r.Remote == nil {
		r.Cores = PlaceOnCores(r.Group, r.CoreOf)
	}
	r.CoreOf = nil
}

// PlaceOnCores returns the Cores of a group's schedules, given the core of each job rank.
func PlaceOnCores(g *Group, coreOf func(jobRank int) int) *Placement {
	if g.Size() <= 2 || g.Size() > maxCoreRanks {
		return nil
	}
	return place(g, coreOf)
}
