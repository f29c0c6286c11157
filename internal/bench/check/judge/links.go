package judge

import (
	"cmp"
	"fmt"
	"slices"
)

// maxLinkCases bounds the single links that are tried, since each takes seconds.
const maxLinkCases = 32

// fewHosts is how many may well have more slow links than healthy ones, without their
// survey crowding an uplink. A link that is far below the best is then suspect too.
const fewHosts = 16

// A link is one direction between two standing hosts.
type link struct {
	Subject
	group     *group
	tolerance float64
	merit     float64 // of a suspect: its best score, over the typical one

	suspect, explained bool
}

// A network is the links of one metric.
type network struct {
	*hearing
	metric   Metric
	links    []link // by cell; one that is not to be judged has no group
	healthy  map[*group][]*link
	suspects []*link // that no case had explained when the step began
}

// links judges bandwidth or latency. It looks for the smallest cause that explains
// the suspect links: a host, then an uplink, and only then each link by itself.
func (h *hearing) links(m Metric) {
	n := &network{hearing: h, metric: m, links: make([]link, len(h.guilty)), healthy: make(map[*group][]*link)}
	groups := h.groups(m)
	for _, g := range groups {
		// Only first samples set the mark, or each retest would raise it.
		typical := g.typical(g.first)
		if speed, part := h.wire(g); len(h.Hosts) <= fewHosts {
			// A link that is faster than it should be, as within a hypervisor, proves nothing.
			typical = max(typical, min(slices.Max(g.first)/4, max(part*speed, g.baseline)))
		}
		var healthy []*link
		for i, s := range g.subjects {
			if h.guilty[h.cell(s.Pair)] || m == Latency && h.troubled(s.Pair) {
				continue
			}
			l := &n.links[h.cell(s.Pair)]
			*l = link{Subject: s, group: g, tolerance: g.tolerance}
			if g.hardware[1] != "" && (h.models[s.From] != h.Hosts[s.From].CPU || h.models[s.To] != h.Hosts[s.To].CPU) {
				l.tolerance *= unlike
			}
			if l.suspect = g.best[i] == 0 || g.best[i] < l.tolerance*typical; l.suspect {
				l.merit = g.best[i] / cmp.Or(typical, 1)
				n.suspects = append(n.suspects, l)
			} else {
				healthy = append(healthy, l)
			}
		}
		if healthy != nil {
			n.healthy[g] = healthy
		}
	}
	for _, step := range []func(){n.blackout, n.islands, n.stars, n.secondLooks, n.singles} {
		if len(n.suspects) > 0 && h.Final() {
			step()
			n.suspects = slices.DeleteFunc(n.suspects, func(l *link) bool { return l.explained })
		}
	}
	for _, g := range groups {
		if h.Final() {
			h.wholeGroup(g)
		}
	}
	if m == Bandwidth && slices.ContainsFunc(groups, func(g *group) bool { return cmp.Or(h.LinkSpeed, g.speed, g.baseline) == 0 }) {
		h.notef("Some links tell no speed, so without --link-speed or --baseline they would pass if all were slow.")
	}
}

// troubled reports whether a pair has failed to connect, or been found at fault.
func (h *hearing) troubled(p Pair) bool {
	for _, p := range []Pair{p, {p.To, p.From}} {
		s := Subject{Bandwidth, p}
		if len(h.Samples(s)) > 0 && h.Best(s) == 0 || h.guilty[h.cell(p)] {
			return true
		}
	}
	return false
}

// tryLinks tries a case whose links take turns. Unless that clears it, the case
// explains them. No control touches the host avoid.
func (n *network) tryLinks(c Case, links []*link, avoid int) outcome {
	mildest := slices.MinFunc(links, func(a, b *link) int { return cmp.Compare(a.tolerance, b.tolerance) })
	o := n.try(c, against(mildest.tolerance), func(turn int) (Test, []Test) {
		l := rotate(links, turn)
		if control := n.control(l, turn, avoid); control != nil {
			return l.test(), []Test{control.test()}
		}
		return l.test(), nil
	})
	if o != cleared {
		explain(links)
	}
	return o
}

func explain(links []*link) {
	for _, l := range links {
		l.explained = true
	}
}

// control returns a healthy link like l, or nil. If it can, it keeps the two ends of
// l by turns, which shows that each does well with another partner.
func (n *network) control(l *link, turn, avoid int) *link {
	fits := func(c *link) bool {
		return c != nil && !c.suspect && c.group == l.group && c.From != avoid && c.To != avoid
	}
	for i := range n.Hosts {
		other := (turn/2 + i) % len(n.Hosts)
		pairs := []Pair{{l.From, other}, {other, l.To}}
		for j := range pairs {
			if c := n.link(pairs[(turn+j)%2]); fits(c) {
				return c
			}
		}
	}
	healthy := n.healthy[l.group]
	for i := range healthy {
		if c := rotate(healthy, turn+i); fits(c) {
			return c
		}
	}
	return nil
}

// link returns nil for a pair that has not been measured.
func (n *network) link(p Pair) *link {
	if n.metric == Latency {
		p = Pair{min(p.From, p.To), max(p.From, p.To)}
	}
	if l := &n.links[n.cell(p)]; l.group != nil {
		return l
	}
	return nil
}

// troubles returns the suspect links that no case explains, between a host and the partners that fit.
func (n *network) troubles(host int, fit func(partner int) bool) (links []*link) {
	for partner := range n.Hosts {
		for _, p := range [...]Pair{{host, partner}, {partner, host}} {
			if l := &n.links[n.cell(p)]; l.suspect && !l.explained && fit(partner) {
				links = append(links, l)
			}
		}
	}
	return links
}

func anyPartner(int) bool { return true }

// partners counts the other ends of links that troubles has returned.
func partners(links []*link) (count int) {
	for i, l := range links {
		if i == 0 || l.From+l.To != links[i-1].From+links[i-1].To {
			count++
		}
	}
	return count
}

const noHost = -1

func pairs(links []*link) (all []Pair) {
	for _, l := range links {
		all = append(all, l.Pair)
	}
	return all
}

// secondLooks thins out suspects that are too many to try. Most will only have met
// other pairs on a shared uplink, so they are measured again in less company.
func (n *network) secondLooks() {
	if len(n.suspects) <= maxLinkCases {
		return
	}
	hosts := len(n.Hosts)
	for samples, width := range []int{1: hosts / 8, 2: hosts / 32} {
		width = max(width, 1)
		links := slices.DeleteFunc(slices.Clone(n.suspects), func(l *link) bool { return len(n.Samples(l.Subject)) != samples })
		if len(links) > 0 && len(links)/width <= 2*hosts+4*maxLinkCases { // about as long as the survey
			for _, l := range links {
				n.Looks = append(n.Looks, l.Subject)
			}
			n.Width = width
			return
		}
	}
}

// singles tries the worst of the remaining links, each by itself.
func (n *network) singles() {
	room := maxLinkCases
	for c := range n.Trials {
		if c.Scope == OnLink && c.Metric == n.metric {
			room--
		}
	}
	links := slices.SortedStableFunc(slices.Values(n.suspects), func(a, b *link) int { return cmp.Compare(a.merit, b.merit) })
	untried, found := 0, make(map[Pair]int)
	for _, l := range links {
		c := Case{OnLink, l.Subject}
		if len(n.Trials[c]) == 0 {
			if room--; room < 0 {
				untried++
				continue
			}
		}
		if n.tryLinks(c, []*link{l}, noHost) != convicted {
			continue
		}
		ends, form := []int{l.From, l.To}, "the link from %s to %s %s"
		i, both := found[Pair{l.To, l.From}]
		if both || n.metric == Latency {
			slices.Sort(ends)
			form = "the link between %s and %s %s"
		}
		names := n.names(ends)
		reason := fmt.Sprintf(form, names[0], names[1], n.complaint(c, "its "+noun(n.metric)))
		if both {
			n.Findings[i].Hosts, n.Findings[i].Reason = names, reason
		} else {
			n.find(OnLink, n.metric.String(), ends, n.witnesses(c), "%s", reason)
			i, found[l.Pair] = n.latest(), n.latest()
		}
		n.cover(i, l.Pair)
	}
	if untried > 0 {
		n.notef("Another %d links had a poor %s while others ran, and were not tried alone: only the worst %d are.", untried, noun(n.metric), maxLinkCases)
	}
}
