package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// facts finds the faults that need no trial, since noise cannot cause them.
func (h *hearing) facts() {
	well := h.standing()
	among := func(hosts ...int) []int {
		hosts = append(hosts, well[:min(len(well), 3)]...)
		slices.Sort(hosts)
		return slices.Compact(hosts)
	}
	for i, host := range h.Hosts {
		switch {
		case host.Wrong != "":
			h.blame(i, host.WrongIn, among(i), "gives wrong answers: %s", host.Wrong)
		case host.Lost != "":
			h.blame(i, TestReach, among(i), "%s", host.Lost)
			h.Findings[h.latest()].Drain = !host.Excused
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(h.Damaged), func(a, b Pair) int { return cmp.Or(a.From-b.From, a.To-b.To) }) {
		if !h.out[p.From] && !h.out[p.To] {
			h.find(OnLink, Bandwidth.String(), []int{p.From, p.To}, among(p.From, p.To),
				"the link from %s to %s damages data", h.Hosts[p.From].Name, h.Hosts[p.To].Name)
			h.cover(h.latest(), p)
		}
	}
	h.changes(among)

	connected := slices.DeleteFunc(h.standing(), func(i int) bool { return h.Hosts[i].NIC.Name == "" })
	h.agree(connected, "MTU", func(n NIC) float64 { return float64(n.MTU) }, func(v float64) string { return strconv.Itoa(int(v)) }, false)
	byCPU := make(map[string][]int)
	for _, i := range connected {
		if host := h.Hosts[i]; !h.out[i] && host.NIC.Speed > 0 && !host.NIC.Virtual {
			byCPU[host.CPU] = append(byCPU[host.CPU], i)
		}
	}
	for _, cpu := range slices.Sorted(maps.Keys(byCPU)) {
		h.agree(byCPU[cpu], "link speed", func(n NIC) float64 { return n.Speed }, Bandwidth.Format, true)
	}
}

// agree finds the hosts whose interfaces differ from the majority's. Without a
// majority, it blames nobody.
func (h *hearing) agree(hosts []int, what string, of func(NIC) float64, format func(float64) string, moreIsFine bool) {
	byValue := make(map[float64][]int)
	for _, i := range hosts {
		byValue[of(h.Hosts[i].NIC)] = append(byValue[of(h.Hosts[i].NIC)], i)
	}
	if len(byValue) < 2 {
		return
	}
	var camps []string
	for _, usual := range slices.Sorted(maps.Keys(byValue)) {
		most := byValue[usual]
		if camps = append(camps, format(usual)+" on "+h.list(most)); 2*len(most) <= len(hosts) {
			continue
		}
		for _, i := range hosts {
			if nic := h.Hosts[i].NIC; of(nic) < usual || of(nic) > usual && !moreIsFine {
				h.blame(i, Bandwidth.String(), []int{most[0], most[1], i}, "has another %s: %s on %s, against %s for its peers", what, format(of(nic)), nic.Name, format(usual))
			}
		}
		return
	}
	h.find(OnCluster, Bandwidth.String(), nil, hosts, "the %ss differ: %s", what, strings.Join(camps, "; "))
}

// changes finds hosts that have less hardware than in the baseline.
func (h *hearing) changes(among func(...int) []int) {
	if h.Baseline == nil {
		return
	}
	before := make(map[string]Host)
	for _, host := range h.Baseline.Hosts {
		before[host.Name] = host
	}
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	type change struct {
		host   int
		test   Metric
		reason string
	}
	var changes []change
	// A host that was absent or dead then cannot show whether a change is general.
	known := slices.DeleteFunc(h.standing(), func(i int) bool { return before[h.Hosts[i].Name].Cores == 0 })
	for _, i := range known {
		switch now, was := h.Hosts[i], before[h.Hosts[i].Name]; {
		case now.Memory > 0 && float64(now.Memory) < 0.95*float64(was.Memory): // a kernel's own share varies
			changes = append(changes, change{i, Memory, fmt.Sprintf("%s of memory, against %s", size(now.Memory), size(was.Memory))})
		case now.CPUs > 0 && now.CPUs < was.CPUs:
			changes = append(changes, change{i, Compute, fmt.Sprintf("%d CPUs, against %d", now.CPUs, was.CPUs)})
		case now.NIC.Speed > 0 && now.NIC.Speed < was.NIC.Speed:
			changes = append(changes, change{i, Bandwidth, fmt.Sprintf("a link of %s, against %s", Bandwidth.Format(now.NIC.Speed), Bandwidth.Format(was.NIC.Speed))})
		}
	}
	if len(changes) > 1 && len(changes) == len(known) {
		h.find(OnCluster, changes[0].test.String(), nil, among(), "every host that the baseline knows has changed: %s has %s before", h.Hosts[changes[0].host].Name, changes[0].reason)
		return
	}
	for _, c := range changes {
		h.blame(c.host, c.test.String(), among(c.host), "has %s in the baseline", c.reason)
	}
}
