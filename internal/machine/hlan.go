package machine

// An hlan is the high-speed network of Hariri, Parashar and Park: a ring in which
// each host has a link to either neighbour and a unit to work each, so that all
// can send at once. Other messages are passed along, the shorter way round.
type hlan struct{ ring mesh }

func newHLAN(hosts int32) (router, int32) {
	return &hlan{mesh{sides: []int32{hosts}, wraps: true}}, 2 * hosts
}

func (h *hlan) route(p *path, from, to int32) { p.hops = h.ring.walk(p, from, to) }
