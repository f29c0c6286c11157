package coll

import "slices"

// The thresholds, in bytes and ranks.
const (
	manyRanks = 16 // from here on, lg P rounds beat one round of P messages

	treeBlock    = 1 << 10  // the longest block that Gather and Scatter pass through other ranks
	bruckBlock   = 256      // the same for Alltoall
	ringBlock    = 64 << 10 // the shortest mean block that is passed round a ring
	halvingBytes = 16 << 10 // from here on, moving fewer bytes is worth twice the rounds

	// On a network a message costs as much as several KiB.
	ledBlock      = 8 << 10  // the longest block that Gather, Scatter and Allgather leave to leaders
	ledPairBlock  = 2 << 10  // the same for Alltoall
	ledColumn     = 32 << 10 // and the most that the ranks of a host may then have for one rank
	bruckNetBlock = 1 << 10  // bruckBlock, with a host for each rank
)

// An algorithm is one way to carry out an operation. Each is right for any
// call, and suits says where it is also fast.
type algorithm struct {
	write func(*Schedule)
	suits func(*Schedule) bool // nil in an operation's last, which suits the rest

	// Algorithms of an operation that have the same pattern exchange their
	// first messages between the same ranks in the same order.
	pattern pattern
}

type pattern uint8

const (
	direct pattern = iota
	star
	tree
	hypercube
	dissemination
	ring
	leaders
	lanes
)

var (
	allgathers = []algorithm{
		{allgatherDirect, func(s *Schedule) bool { return s.flat() && s.blocks(Out, 0, s.Size).Len/s.Size >= ringBlock }, direct},
		{allgatherFlat, (*Schedule).flat, star},
		{allgatherRing, func(s *Schedule) bool { return s.Size <= 2 || s.blocks(Out, 0, s.Size).Len/s.Size >= ringBlock }, ring},
		{allgatherBruck, nil, dissemination},
	}
	reduceScatters = []algorithm{
		{reduceScatterDirect, func(s *Schedule) bool { return s.Size <= 4 || s.Size <= maxFan && s.width()/s.Size >= halvingBytes/2 }, direct},
		{reduceScatterHalving, nil, hypercube},
	}
)

// The catalogue has each operation's algorithms, of which the first that suits
// is used, and the one for intercommunicators.
var catalogue = [...]struct {
	algorithms []algorithm
	between    func(*Schedule)
}{
	Barrier: {[]algorithm{
		{barrierFlat, (*Schedule).flat, star},
		{barrierDissemination, nil, dissemination},
	}, barrierBetween},
	Bcast: {[]algorithm{
		{bcastFlat, (*Schedule).flat, star},
		{bcastRing, func(s *Schedule) bool { return s.Size >= manyRanks/2 && s.Bytes/s.Size >= ringBlock }, tree},
		{bcastTree, nil, tree},
	}, bcastBetween},
	Gather: {[]algorithm{
		{gatherTree, shortBlocks(treeBlock), tree},
		{gatherDirect, nil, direct},
	}, gatherBetween},
	Scatter: {[]algorithm{
		{scatterTree, shortBlocks(treeBlock), tree},
		{scatterDirect, nil, direct},
	}, scatterBetween},
	Alltoall: {[]algorithm{
		{alltoallFlat, func(s *Schedule) bool { return s.flat() && s.Size > 4 && s.Bytes <= bruckBlock }, star},
		{alltoallBruck, shortBlocks(bruckBlock), dissemination},
		{alltoallDirect, nil, direct},
	}, alltoallBetween},
	Reduce: {[]algorithm{
		{reduceHalving, func(s *Schedule) bool { return !s.Crowded && s.Size >= 4 && s.width()/s.Size >= ringBlock }, hypercube},
		{reduceTree, nil, tree},
	}, reduceBetween},
	Allreduce: {[]algorithm{
		{allreduceFlat, func(s *Schedule) bool { return s.flat() && s.Size*s.width() <= SegmentSize/2 }, star},
		{allreduceHalving, func(s *Schedule) bool { return s.width() >= halvingBytes }, hypercube},
		{allreduceDoubling, nil, hypercube},
	}, allreduceBetween},

	Gatherv:            {only(gatherDirect), gatherBetween},
	Scatterv:           {only(scatterDirect), scatterBetween},
	Allgather:          {allgathers, allgatherBetween},
	Allgatherv:         {allgathers, allgatherBetween},
	Alltoallv:          {only(alltoallDirect), alltoallBetween},
	Alltoallw:          {only(alltoallDirect), alltoallBetween},
	ReduceScatter:      {reduceScatters, reduceScatterBetween},
	ReduceScatterBlock: {reduceScatters, reduceScatterBetween},
	Scan:               {algorithms: []algorithm{{scanChain, (*Schedule).chained, ring}, {scanDoubling, nil, dissemination}}},
	Exscan:             {algorithms: []algorithm{{exscanChain, (*Schedule).relayed, ring}, {exscanDoubling, nil, dissemination}}},
	NeighborAllgather:  {algorithms: only(neighborAllgather)},
	NeighborAllgatherv: {algorithms: only(neighborAllgather)},
	NeighborAlltoall:   {algorithms: only(neighborAlltoall)},
	NeighborAlltoallv:  {algorithms: only(neighborAlltoall)},
	NeighborAlltoallw:  {algorithms: only(neighborAlltoall)},
}

var (
	allgathersAcross = []algorithm{
		{allgatherRelay, func(s *Schedule) bool { return s.Hosts.shared() && s.blocks(Out, 0, s.Size).Len/s.Size > ledBlock }, direct},
		{allgatherLeaders, nil, leaders},
	}
	reduceScattersAcross = []algorithm{
		{reduceScatterLanes, (*Schedule).long, lanes},
		{reduceScatterLeaders, nil, leaders},
	}
)

// The algorithms for a group that spans hosts. An operation that has none here
// sends each message straight to its rank in any case, or is a scan, whose
// grouping must not depend on the placement.
var acrossHosts = [len(catalogue)][]algorithm{
	Barrier: only(barrierLeaders),
	Bcast: {
		{bcastPipeline, func(s *Schedule) bool { return s.Size > 2 && s.Bytes >= 4*pipedBytes }, ring},
		{bcastTree, nil, leaders},
	},
	Gather:  {{gatherLeaders, (*Schedule).led, leaders}, {gatherDirect, nil, direct}},
	Scatter: {{scatterLeaders, (*Schedule).led, leaders}, {scatterDirect, nil, direct}},
	Alltoall: {
		{alltoallLeaders, func(s *Schedule) bool {
			return s.Hosts.shared() && s.Bytes <= min(ledPairBlock, ledColumn/s.Hosts.largest)
		}, leaders},
		{alltoallBruck, func(s *Schedule) bool { return !s.Hosts.shared() && s.Size >= manyRanks && s.Bytes <= bruckNetBlock }, dissemination},
		{alltoallDirect, nil, direct},
	},
	Reduce: {
		{reduceLanes, func(s *Schedule) bool { return s.long() || s.Size > 2 && s.width() >= 2*laneBytes }, lanes},
		{reduceTree, nil, leaders},
	},
	Allreduce: {
		{allreduceLanes, (*Schedule).long, lanes},
		{allreduceLeaders, nil, leaders},
	},
	Allgather:          allgathersAcross,
	Allgatherv:         allgathersAcross,
	ReduceScatter:      reduceScattersAcross,
	ReduceScatterBlock: reduceScattersAcross,
}

// led reports whether leaders spare the root of a Gather or Scatter enough messages.
func (s *Schedule) led() bool { return s.Bytes <= ledBlock && (s.Hosts.shared() || s.Size > maxFan) }

func only(write func(*Schedule)) []algorithm { return []algorithm{{write: write}} }

func shortBlocks(limit int) func(*Schedule) bool {
	return func(s *Schedule) bool { return s.Size >= manyRanks && s.Bytes <= limit && !s.flat() }
}

// Between reports whether the operation is defined on intercommunicators.
func (k Kind) Between() bool { return catalogue[k].between != nil }

func (s *Schedule) algorithms() []algorithm {
	if s.Hosts != nil && acrossHosts[s.Kind] != nil {
		return acrossHosts[s.Kind]
	}
	if s.Cores != nil && acrossCores[s.Kind] != nil {
		return acrossCores[s.Kind]
	}
	return catalogue[s.Kind].algorithms
}

// Algorithms returns how many the call has to choose from.
func (s *Schedule) Algorithms() int { return len(s.algorithms()) }

// Choice returns the number of the algorithm that the call gets, from 0.
func (s *Schedule) Choice() (i int) {
	algorithms := s.algorithms()
	if s.Force > 0 {
		return int(s.Force-1) % len(algorithms)
	}
	for algorithms[i].suits != nil && !algorithms[i].suits(s) {
		i++
	}
	return i
}

func (s *Schedule) choose() *algorithm { return &s.algorithms()[s.Choice()] }

// rehearse makes sure that ranks that disagree on the length still meet, and
// find out, though they have chosen different algorithms. One whose pattern is
// not that of an empty call starts with that call's messages. This costs little,
// as only long calls need it.
func (s *Schedule) rehearse(chosen *algorithm) {
	bytes, offsets := s.Bytes, s.Offsets
	s.Bytes, s.Offsets = 0, nil
	if short := s.choose(); short.pattern != chosen.pattern {
		short.write(s)
		s.Steps = slices.DeleteFunc(s.Steps, func(step Step) bool { return step.Action > Wait })
		for i, step := range s.Steps {
			s.Steps[i] = Step{Action: step.Action, Peer: step.Peer}
		}
	}
	s.Bytes, s.Offsets = bytes, offsets
}
