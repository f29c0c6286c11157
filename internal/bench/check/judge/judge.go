// Package judge decides from a cluster's figures what is at fault. It measures
// nothing, but says what it needs measured, and is called again with the results.
//
// A figure that falls short only makes a suspect, since a survey is brief and
// tests many pairs at once. The suspect is then tried: it is measured alone, by
// turns with a healthy control, until it has lost so often that noise cannot be
// the cause, or is cleared. One good figure clears it.
package judge

import (
	"fmt"
	"strings"
)

// A Scope says what a finding is about.
type Scope string

// The scopes.
const (
	OnHost    Scope = "host"
	OnLink    Scope = "link"    // the path between two hosts, both of which are well
	OnUplink  Scope = "uplink"  // what joins a group of hosts to the others
	OnCluster Scope = "cluster" // no host more than another
)

// The tests of findings that are not about a metric.
const (
	TestReach  = "reach"
	TestBurnIn = "burn-in"
)

// A Finding is a fault.
type Finding struct {
	Scope  Scope    `json:"scope"`
	Test   string   `json:"test"`
	Hosts  []string `json:"hosts,omitempty"` // of a link, the sender first
	Reason string   `json:"reason"`          // a clause that names its subject
	Drain  bool     `json:"drain"`           // Hosts are to blame
	Links  []Pair   `json:"links,omitempty"` // those that it explains

	// Among are the hosts with which the test can be repeated. None means all.
	Among []int `json:"-"`
}

// A Verdict is final if it asks for neither looks nor retests.
type Verdict struct {
	Findings []Finding
	Notes    []string
	// Crowds has the best trial of each test of bisection and incast.
	Crowds []Trial

	// Looks are to be measured again, no more than Width at a time.
	Looks []Subject
	Width int
	// Retests are to be made one at a time, with nothing else running.
	Retests []Retest
}

// Final reports whether nothing more is to be measured.
func (v Verdict) Final() bool { return len(v.Looks)+len(v.Retests) == 0 }

// A hearing is one call of Judge.
type hearing struct {
	*Figures
	Verdict
	out    []bool   // by host: it is lost or blamed, so its other figures mean nothing
	shared []bool   // by host: another is on its machine
	models []string // by host: its CPU, or the commonest if no other host has that
	guilty []bool   // by cell: a finding covers the link
}

// Judge returns the verdict on the figures, which it does not change. Adding what
// it asks for leads to a final verdict in a bounded number of steps.
func Judge(f *Figures) Verdict {
	h := newHearing(f)
	h.facts()
	for m := Compute; m <= Incast && h.Final(); m++ {
		switch {
		case f.Skip[m]:
		case m.OfHost():
			h.hosts(m)
		case m < Bisection:
			h.links(m)
		default:
			h.crowds(m)
		}
	}
	h.burnIn()
	return h.Verdict
}

func newHearing(f *Figures) *hearing {
	h := &hearing{Figures: f, out: make([]bool, len(f.Hosts)), shared: make([]bool, len(f.Hosts)), guilty: make([]bool, len(f.Hosts)*len(f.Hosts))}
	tenants, owners, commonest := make(map[string]int), make(map[string]int), ""
	for _, host := range f.Hosts {
		tenants[host.Machine]++
		if owners[host.CPU]++; owners[host.CPU] > owners[commonest] {
			commonest = host.CPU
		}
	}
	for i, host := range f.Hosts {
		if h.models = append(h.models, host.CPU); owners[host.CPU] == 1 {
			h.models[i] = commonest
		}
		h.shared[i] = host.Machine != "" && tenants[host.Machine] > 1
		h.out[i] = host.Lost != ""
	}
	return h
}

// standing returns the hosts that are neither lost nor blamed.
func (h *hearing) standing() []int { return h.selectHosts(func(i int) bool { return !h.out[i] }) }

func (h *hearing) selectHosts(keep func(host int) bool) (hosts []int) {
	for i := range h.Hosts {
		if keep(i) {
			hosts = append(hosts, i)
		}
	}
	return hosts
}

// blame records a finding against a host. The reason follows its name.
func (h *hearing) blame(host int, test string, among []int, format string, args ...any) {
	h.out[host] = true
	name := h.Hosts[host].Name
	h.Findings = append(h.Findings, Finding{OnHost, test, []string{name}, name + " " + fmt.Sprintf(format, args...), true, nil, among})
}

// find records a finding for which no host is to be drained.
func (h *hearing) find(scope Scope, test string, hosts, among []int, format string, args ...any) {
	h.Findings = append(h.Findings, Finding{scope, test, h.names(hosts), fmt.Sprintf(format, args...), false, nil, among})
}

// cover adds links to a finding.
func (h *hearing) cover(finding int, links ...Pair) {
	h.Findings[finding].Links = append(h.Findings[finding].Links, links...)
	for _, p := range links {
		h.guilty[h.cell(p)] = true
	}
}

func (h *hearing) latest() int { return len(h.Findings) - 1 }

func (h *hearing) notef(format string, args ...any) {
	h.Notes = append(h.Notes, fmt.Sprintf(format, args...))
}

func (h *hearing) names(hosts []int) (names []string) {
	for _, i := range hosts {
		names = append(names, h.Hosts[i].Name)
	}
	return names
}

// list names the first few hosts.
func (h *hearing) list(hosts []int) string {
	const most = 6
	if len(hosts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(h.names(hosts[:most-1]), ","), len(hosts)-most+1)
	}
	return strings.Join(h.names(hosts), ",")
}
