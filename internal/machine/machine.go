// Package machine describes parallel machines, and says how long their messages
// take. Replay and simulation share it. Times are in seconds, and rates in bytes
// or operations a second.
package machine

import "fmt"

// A Machine is a profile: hosts, and the network between them.
type Machine struct {
	Name   string
	About  string // what it is, in a phrase
	Source string // where its figures come from, and which are assumptions

	FlopRate     float64 // of one rank; 0 if unknown
	RanksPerHost int
	Hosts        int // the most that it has; 0 for as many as a job needs

	Memory   Link // between the ranks of a host
	Network  Link // between hosts
	Topology Topology

	// These say that the profile has no figures of its own for a link, which is a guess.
	LacksMemory, LacksNetwork bool
}

// Place returns the host of each of so many ranks, which fill the hosts in order.
func (m *Machine) Place(ranks int) ([]int32, error) {
	each := max(m.RanksPerHost, 1)
	needed, most := (ranks-1)/each+1, m.Hosts
	if room := m.Topology.room(); room > 0 && (most == 0 || room < most) {
		most = room
	}
	if most > 0 && needed > most {
		return nil, fmt.Errorf("%d ranks at %d a host need %d hosts, and the machine %s has %d", ranks, each, needed, m.Name, most)
	}
	hosts := make([]int32, ranks)
	for rank := range hosts {
		hosts[rank] = int32(rank / each)
	}
	return hosts, nil
}
