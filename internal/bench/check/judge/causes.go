package judge

import (
	"fmt"
	"slices"
)

// blackout is for a network in which nothing gets through, as behind a firewall.
func (n *network) blackout() {
	if len(n.standing()) < 3 || len(n.healthy) > 0 {
		return
	}
	c := Case{OnUplink, Subject{n.metric, Pair{noHost, noHost}}}
	if n.tryLinks(c, n.suspects, noHost) == convicted {
		n.find(OnCluster, n.metric.String(), nil, n.witnesses(c), "every link %s", n.showing(c))
		n.cover(n.latest(), pairs(n.suspects)...)
	}
}

// islands finds the sets of hosts that healthy pairs hold together. A host that
// is in none is suspect itself. Hosts that do well among themselves are not.
func (n *network) islands() {
	islands := n.components()
	main := slices.MaxFunc(islands, func(a, b []int) int { return len(a) - len(b) })
	if len(main) < 2 {
		return
	}
	size, label := make([]int, len(n.Hosts)), make([]int, len(n.Hosts))
	for _, island := range islands {
		for _, host := range island {
			size[host], label[host] = len(island), island[0]
		}
	}
	for _, island := range islands {
		if host := island[0]; len(island) == 1 {
			n.tryHost(host, 2, func(partner int) bool { return size[partner] > 1 })
		}
	}
	for _, island := range islands {
		if len(island) > 1 && island[0] != main[0] {
			var links []*link
			for _, host := range island {
				links = append(links, n.troubles(host, func(partner int) bool { return label[partner] != island[0] && size[partner] > 1 })...)
			}
			n.tryUplink(island, main, links)
		}
	}
}

// components returns the standing hosts, in the sets that pairs join which are
// healthy in both directions.
func (n *network) components() (sets [][]int) {
	for left := n.standing(); len(left) > 0; {
		set := []int{left[0]}
		left = left[1:]
		for i := 0; i < len(set); i++ {
			left = slices.DeleteFunc(left, func(host int) bool {
				there, back := n.link(Pair{set[i], host}), n.link(Pair{host, set[i]})
				joined := there != nil && back != nil && !there.suspect && !back.suspect
				if joined {
					set = append(set, host)
				}
				return joined
			})
		}
		slices.Sort(set)
		sets = append(sets, set)
	}
	return sets
}

// tryHost tries a host on its suspect links with fit partners, if it has so many
// of those.
func (n *network) tryHost(host, least int, fit func(partner int) bool) {
	links := n.troubles(host, fit)
	c := Case{OnHost, Subject{n.metric, Pair{host, host}}}
	if partners(links) < least || n.tryLinks(c, links, host) != convicted {
		return
	}
	what := "its " + noun(n.metric)
	sends := slices.ContainsFunc(links, func(l *link) bool { return l.From == host })
	receives := slices.ContainsFunc(links, func(l *link) bool { return l.To == host })
	if n.metric == Bandwidth && sends != receives {
		what += map[bool]string{true: " in sending", false: " in receiving"}[sends]
	}
	n.blame(host, n.metric.String(), n.witnesses(c), "%s", n.complaint(c, what))
	n.cover(n.latest(), pairs(links)...)
	explain(n.troubles(host, anyPartner))
}

func (n *network) tryUplink(island, main []int, links []*link) {
	if len(links) == 0 {
		return
	}
	sides := fmt.Sprintf("between %s and %s", n.list(island), n.list(main))
	c := Case{OnUplink, Subject{n.metric, Pair{island[0], island[0]}}}
	switch {
	case n.tryLinks(c, links, noHost) != convicted:
	case n.metric == Latency:
		n.notef("The latency %s %s. They may be far apart.", sides, n.showing(c))
	default:
		n.find(OnUplink, n.metric.String(), island, slices.Concat(main[:2], island[:2]), "the uplink %s %s", sides, n.complaint(c, "its bandwidth"))
		n.cover(n.latest(), pairs(links)...)
	}
}

// stars finds hosts that do badly with half of the others, which have hardly any
// other trouble. A bond with one bad member looks like that.
func (n *network) stars() {
	standing, troubled := n.standing(), make([]int, len(n.Hosts))
	for _, host := range standing {
		troubled[host] = partners(n.troubles(host, anyPartner))
	}
	least := max(3, len(standing)/2)
	for _, host := range standing {
		if troubled[host] >= least {
			n.tryHost(host, least, func(partner int) bool { return troubled[partner] == 1 })
		}
	}
}
