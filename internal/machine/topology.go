package machine

// A Topology is how hosts are joined. The zero value is a switch.
type Topology struct {
	Kind Kind

	// A mesh or torus has these Sides, or else so many Dimensions (2 by default)
	// of about equal length.
	Sides      []int
	Dimensions int

	// Each switch of a fat tree has Arity links down (16 by default), and the way
	// up from the lowest is Taper times narrower than that (1 by default).
	Arity int
	Taper int
}

// A Kind is a family of topologies.
type Kind string

// The kinds of topology.
const (
	Switch    Kind = "switch"
	Hypercube Kind = "hypercube"
	Mesh      Kind = "mesh"
	Torus     Kind = "torus"
	FatTree   Kind = "fat-tree"
	Bus       Kind = "bus"
	TokenRing Kind = "token-ring"
	HLAN      Kind = "hlan"
)

// A router finds the way between two different hosts.
type router interface {
	// route fills in an empty path.
	route(p *path, from, to int32)
}

// A path is the way of one message.
type path struct {
	links    []int32 // each carries one direction, unless it is a shared medium
	hops     int32
	handover int32 // the hops that the right to send travels first
}

// router returns the router for so many hosts, and how many links it has.
func (t Topology) router(hosts int32) (r router, links int32) {
	switch t.Kind {
	case Hypercube:
		return newHypercube(hosts)
	case Mesh, Torus:
		return newMesh(t, hosts)
	case FatTree:
		return newFatTree(t, hosts)
	case Bus:
		return bus{}, 1
	case TokenRing:
		return &tokenRing{hosts: hosts}, 1
	case HLAN:
		return newHLAN(hosts)
	}
	return crossbar{}, ports(hosts)
}

// room returns the most hosts that the topology joins, or 0 if it grows with the job.
func (t Topology) room() int {
	if len(t.Sides) == 0 {
		return 0
	}
	hosts := 1
	for _, side := range t.Sides {
		hosts = min(hosts*side, maxHosts+1)
	}
	return hosts
}

const maxHosts = 1 << 20

// A crossbar is a switch that is never the bottleneck. Messages meet only at
// each host's port, which has a link out and a link in. The other switched
// topologies have the same ports, and number their own links after them.
type crossbar struct{}

func ports(hosts int32) (links int32) { return 2 * hosts }

func (crossbar) route(p *path, from, to int32) {
	p.links, p.hops = append(p.links, 2*from, 2*to+1), 1
}
