package machine

const (
	kibi = 1 << 10
	giga = 1e9

	// parleyEager is the longest message that Parley sends at once, within a host.
	parleyEager = 64 * kibi
)

// SharedMemory returns the link between two processes on a host of today, as
// Parley's echo finds it between the dies of an AMD EPYC.
func SharedMemory() Link {
	const latency, bandwidth = 0.2 * micro, 20 * giga
	l := plain(latency, bandwidth)
	l.ByteOverhead, l.Eager, l.Buffer = 1/bandwidth, parleyEager, parleyEager
	l.payHandshake()
	return l
}

// ParleyTCP returns the link with the limits of Parley's protocol over Linux's TCP.
func (l Link) ParleyTCP() Link {
	l.Eager, l.Buffer, l.Packet = 256*kibi, 256*kibi, ethernetPacket
	return l
}

// today returns the networks of today, which all join the same hosts.
func today() []*Machine {
	cluster := func(name, about string, l Link, t Topology, source string) *Machine {
		l.payHandshake()
		return &Machine{
			Name: name, About: about, FlopRate: 50 * giga, RanksPerHost: 1, Memory: SharedMemory(), Network: l, Topology: t,
			Source: source + " Also assumed: a rank does 50 Gflop/s, and shared memory takes 0.2 µs and 20 GB/s.",
		}
	}
	ethernet := func(name, speed string, bits, latency float64) *Machine {
		// A full frame has 1448 bytes of TCP's data, and with its preamble and gap takes the time of 1538.
		const efficiency, processorRate = 1448.0 / 1538, 5 * giga
		rate := bits / 8 * efficiency
		l := plain(latency, min(rate, processorRate)).ParleyTCP()
		l.Rate, l.Overhead, l.ByteOverhead = rate, 3*micro, 1/processorRate
		return cluster(name, "TCP on switched Ethernet of "+speed, l, Topology{Kind: Switch},
			"IEEE 802.3's framing, with an MTU of 1500 and TCP's timestamps: 1448 bytes in 1538 are data. "+
				"Assumed: the latency; each processor spends 3 µs on a message, and moves 5 GB/s at most; no encryption.")
	}
	// An adapter that moves the bytes itself leaves the processors next to nothing.
	const assumedAdapter = "each processor spends 0.2 µs on a message, packets are of 4 KiB, "
	adapter := func(eager int64, pieces ...Piece) Link {
		return Link{Pieces: pieces, Overhead: 0.2 * micro, Eager: eager, Buffer: eager, Packet: 4 * kibi}
	}
	infiniBand := func(name, generation string, latency, bits float64, source string) *Machine {
		l := adapter(16*kibi, Piece{Alpha: latency, Beta: 8 / bits})
		l.Gamma = 0.1 * micro
		return cluster(name, "InfiniBand "+generation, l, Topology{Kind: FatTree, Arity: 20},
			source+" Assumed: "+assumedAdapter+"the eager limit is 16 KiB, and a full fat tree has switches of 40 ports that add 0.1 µs each.")
	}
	// through returns the piece between two measurements.
	through := func(from, n1 int64, t1 float64, n2 int64, t2 float64) Piece {
		beta := (t2 - t1) * micro / float64(n2-n1)
		return Piece{From: from, Alpha: t1*micro - beta*float64(n1), Beta: beta}
	}
	efa := adapter(64*kibi, through(0, 0, 17.23, 8*kibi, 26.51), through(8*kibi, 8*kibi, 26.51, 64*kibi, 41.12),
		through(64*kibi+1, 128*kibi, 95.08, 4096*kibi, 1659.92))
	efa.Rate = 100 * giga / 8

	return []*Machine{
		ethernet("100mbe", "100 Mbit/s", 100*mega, 60*micro),
		ethernet("1gbe", "1 Gbit/s", giga, 30*micro),
		ethernet("10gbe", "10 Gbit/s", 10*giga, 15*micro),
		ethernet("25gbe", "25 Gbit/s", 25*giga, 12*micro),
		ethernet("100gbe", "100 Gbit/s", 100*giga, 10*micro),
		infiniBand("infiniband", "HDR, 200 Gbit/s", 1.2*micro, 192*giga,
			"Microsoft's page on the performance of Azure's HBv3 machines: 1.2 µs and 192 Gbit/s (which it prints as GB/s)."),
		infiniBand("infiniband-ndr", "NDR, 400 Gbit/s", 2*micro, 400*giga,
			"Microsoft's page on the performance of Azure's HBv4 machines: under 2 µs, taken as 2, and 400 Gbit/s."),
		cluster("slingshot", "HPE Slingshot, 200 Gbit/s", adapter(16*kibi, Piece{Alpha: 2 * micro, Beta: 1 / (24.04 * giga)}), Topology{Kind: Switch},
			"osu_bw between two nodes in CSCS's documentation of MPICH on Alps: 24.04 GB/s. "+
				"Assumed: a latency of 2 µs, "+assumedAdapter+"the eager limit is 16 KiB, and the dragonfly is never the bottleneck."),
		cluster("efa", "AWS Elastic Fabric Adapter, 100 Gbit/s", efa, Topology{Kind: Switch},
			"osu_latency under Open MPI on c5n.18xlarge, as AWS ParallelCluster's tests expect it: lines through 0, 8 KiB and 64 KiB, and through 128 KiB and 4 MiB. "+
				"Assumed: "+assumedAdapter+"the step after 64 KiB is the eager limit, and a link sustains its nominal rate."),
	}
}
