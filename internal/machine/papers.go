package machine

import "math"

const (
	micro = 1e-6
	mega  = 1e6

	// softwareShare is the part of a latency that each of the two processors is
	// assumed to spend, where a source does not say.
	softwareShare = 0.4
	assumedShare  = "each processor is busy for 40% of the latency"

	ethernetPacket, fddiPacket = 1500, 4500
)

// plain returns a link of which only the latency and the bandwidth are known.
func plain(latency, bandwidth float64) Link {
	return Link{Pieces: []Piece{{Alpha: latency, Beta: 1 / bandwidth}}, Overhead: softwareShare * latency, Eager: Unlimited}
}

// oneRankEach completes an old machine. Its source says nothing of ranks that
// share a host, so they pay what neighbours do.
func oneRankEach(m Machine) *Machine {
	m.RanksPerHost, m.Memory = 1, Link{Pieces: m.Network.Pieces, Overhead: m.Network.Overhead,
		ByteOverhead: m.Network.ByteOverhead, Eager: m.Network.Eager, Channels: m.Network.Channels}
	return &m
}

// hypercubes returns the machines of the BECAUSE paper.
func hypercubes() []*Machine {
	const shortMessage = 100
	ipsc := func(name, about string, short, long Piece, overlap, flopRate float64) *Machine {
		long.From = shortMessage + 1
		return oneRankEach(Machine{
			Name: name, About: about, FlopRate: flopRate, Topology: Topology{Kind: Hypercube},
			Network: Link{
				Pieces: []Piece{short, long}, Eager: shortMessage,
				Overhead: softwareShare * math.Min(short.Alpha, long.Alpha/HandshakeTrips), ByteOverhead: (1 - overlap) * long.Beta,
			},
			Source: "Fowler, Henderson and Greenough, “Some Results using the BECAUSE Benchmark Suite on the Intel iPSC/2 and iPSC/860 Hypercubes” (1992): " +
				"the two pieces of Table 1, and the overlap of section 3.2. The flop rate is LINPACK 100 in " + echoPaper + ", Table 2. " +
				"Assumed: each processor is busy for 40% of a crossing's latency, and further hops are free, which the paper calls very small.",
		})
	}
	return []*Machine{
		ipsc("ipsc860", "Intel iPSC/860, 1992", Piece{Alpha: 74 * micro, Beta: 0.35 * micro}, Piece{Alpha: 175 * micro, Beta: 0.36 * micro}, 0.84, 9.8*mega),
		ipsc("ipsc2", "Intel iPSC/2, 1992", Piece{Alpha: 328 * micro, Beta: 0.59 * micro}, Piece{Alpha: 612 * micro, Beta: 0.36 * micro}, 0.76, 0.37*mega),
	}
}

// workstations returns the clusters of the workstation paper.
func workstations() []*Machine {
	const (
		paper = "Hariri, Parashar and Park, “Software and Hardware Support for Workstation-based Supercomputing”"

		flopRate, instructionRate = 1.6 * mega, 15.8 * mega
		assumedNode               = "a SPARCstation 1+ does 1.6 Mflop/s"

		window    = 50_000 // of the TCP test in the echo paper
		assumedIP = assumedShare + ", a send may leave 50,000 bytes in buffers, and " + assumedNode + "."

		packetInstructions, packetBytes = 1000, 1000
		assumedHLAN                     = "a ring whose links are 10 channels of 100 Mbit/s; 1 µs a hop; " + assumedNode
	)
	ethernet := plain(500*micro, 1.2*mega/8)
	ethernet.Packet, ethernet.Buffer = ethernetPacket, window

	fddi := plain(900*micro, 9.7*mega)
	fddi.Packet, fddi.Buffer, fddi.Gamma = fddiPacket, window, micro

	// The interface processor leaves the host only to start a transfer and to hear of its end.
	hip := plain(20*micro, 100*mega/8)
	hip.Overhead, hip.Channels, hip.Packet, hip.Gamma, hip.Buffer = 5*micro, 10, packetBytes, micro, window

	// Without it, each host runs the protocol for every packet.
	const perPacket = packetInstructions / instructionRate
	host := hip
	host.Pieces = []Piece{{Alpha: hip.Latency() + 2*perPacket, Beta: hip.Pieces[0].Beta}}
	host.Overhead, host.ByteOverhead = hip.Overhead+perPacket, perPacket/packetBytes

	cluster := func(name, network string, kind Kind, l Link, source string) *Machine {
		return oneRankEach(Machine{Name: name, About: "SPARCstation 1+ on " + network, FlopRate: flopRate, Network: l, Topology: Topology{Kind: kind}, Source: source})
	}
	return []*Machine{
		cluster("ethernet", "shared Ethernet", Bus, ethernet, paper+": 1.2 Mbit/s reach the application. The latency is Ethernet's in "+
			echoPaper+", Table 1. Assumed: all hosts share that rate, "+assumedIP),
		cluster("fddi", "FDDI", TokenRing, fddi, echoPaper+", Table 1, for TCP over FDDI. Assumed: 1 µs a station, "+assumedIP),
		cluster("hlan", "HLAN, with interface processors", HLAN, hip, paper+", section 5, gives the design and no figures. Assumed: "+
			assumedHLAN+"; a latency of 20 µs, of which each host spends 5."),
		cluster("hlan-host", "HLAN, without them", HLAN, host, "As hlan, but each host also spends the 1,000 instructions for each packet of 1 kB "+
			"that the paper's section 5.1 supposes. Assumed: 15.8 million instructions a second; "+assumedHLAN+"."),
	}
}
