package machine

const echoPaper = "Dongarra and Dunigan, “Message-Passing Performance of Various Computers” (1995)"

// An Echo1995 is a row of Table 1 in Dongarra and Dunigan's "Message-Passing
// Performance of Various Computers", of August 1995.
type Echo1995 struct {
	Label              string
	Latency, Bandwidth float64 // in µs for 0 bytes, and in MB/s for a million

	name    string  // of its profile
	linpack float64 // in Mflop/s at order 100, from Table 2
	shape   Topology
}

// Multiprocessors1995 returns the table's parallel machines, the best known first.
// Their topologies are from the paper's appendix; a multistage network counts as a switch.
//
// The table has the two columns swapped in the four Convex rows for shared memory: the paper's
// Table 2 gives their latencies as 2.2 to 11 µs. They are put right here.
func Multiprocessors1995() []Echo1995 {
	cube, mesh, flat := Topology{Kind: Hypercube}, Topology{Kind: Mesh}, Topology{Kind: Switch}
	torus, tree := Topology{Kind: Torus, Dimensions: 3}, Topology{Kind: FatTree, Arity: 4}
	return []Echo1995{
		{"Cray T3D (sm)", 3, 128, "t3d", 38, torus},
		{"Paragon (SUNMOS)", 25, 171, "paragon-sunmos", 10, mesh},
		{"nCUBE 1", 384, 0.4, "ncube1", 0.1, cube},
		{"iPSC/860", 65, 3, "ipsc860-1995", 9.8, cube},
		{"IBM SP-2", 35, 35, "sp2", 130, flat},
		{"CM-5", 95, 9, "cm5", 0, tree},
		{"SGI", 10, 64, "sgi", 126, flat},
		{"IBM SP-1", 270, 7, "sp1", 38, flat},
		{"nCUBE 2", 154, 1.7, "ncube2", 0.78, cube},
		{"iPSC/2", 370, 2.8, "ipsc2-1995", 0.37, cube},
		{"Meiko CS2", 83, 43, "cs2", 24, tree},
		{"Meiko CS2 (sm)", 11, 40, "cs2-sm", 24, tree},
		{"Cray T3D (PVM)", 21, 27, "t3d-pvm", 38, torus},
		{"Paragon (OSF)", 29, 154, "paragon", 10, mesh},
		{"SPP1200 (sm 1-n)", 2.2, 92, "spp1200-sm", 65, flat},
		{"SPP1000 (sm 1-n)", 2.5, 82, "spp1000-sm", 48, flat},
		{"SPP1200 (sm m-n)", 11, 71, "spp1200-sm-nodes", 65, flat},
		{"SPP1000 (sm m-n)", 12, 59, "spp1000-sm-nodes", 48, flat},
		{"SPP1200 (PVM)", 63, 15, "spp1200", 65, flat},
		{"SPP1000 (PVM)", 76, 11, "spp1000", 48, flat},
		{"Cenju-3", 40, 13, "cenju3", 23, flat},
		{"Cenju-3 (sm)", 34, 25, "cenju3-sm", 23, flat},
		{"KSR-1", 73, 8, "ksr1", 15, flat},
		{"Delta", 77, 8, "delta", 9.8, mesh},
	}
}

// Networks1995 returns the table's local networks.
func Networks1995() []Echo1995 {
	return []Echo1995{
		{"Ethernet", 500, 0.9, "ethernet-1995", 0, Topology{Kind: Bus}},
		{"FDDI", 900, 9.7, "fddi-1995", 0, Topology{Kind: TokenRing}},
		{"ATM-100", 900, 3.5, "atm100", 0, Topology{Kind: Switch}},
	}
}

// profile draws a line through the row's two measurements.
func (e Echo1995) profile() *Machine {
	latency := e.Latency * micro
	return oneRankEach(Machine{
		Name: e.name, About: e.Label + ", 1995", FlopRate: e.linpack * mega, Topology: e.shape,
		Network: plain(latency, mega/(1/e.Bandwidth-latency)),
		Source: echoPaper + ": the times of 0 and a million bytes in Table 1, and any flop rate from LINPACK 100 in Table 2. " +
			"Assumed: a line between the two, no eager limit, further hops are free, and " + assumedShare + ".",
	})
}
