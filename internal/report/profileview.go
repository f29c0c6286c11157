package report

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report/page"
)

// A Profile is a machine, to be shown or saved as JSON.
type Profile struct{ *machine.Machine }

func (Profile) writeCSV(io.Writer) error { return errors.ErrUnsupported }

// MachinesPage lists machines, and then their sources.
func MachinesPage(machines []*machine.Machine) *page.Page {
	table := page.Table{Header: []string{"name", "latency", "bandwidth", "topology", "what it is"}}
	for _, m := range machines {
		table.Rows = append(table.Rows, []string{
			m.Name, page.Quantity(m.Network.Latency(), "s"), page.Quantity(m.Network.Bandwidth(), "B/s"), string(m.Topology.Kind), m.About,
		})
	}
	var sources page.List
	for _, alike := range groups(machines, func(m *machine.Machine) string { return m.Source }) {
		var names []string
		for _, m := range alike {
			names = append(names, m.Name)
		}
		sources = append(sources, strings.Join(names, ", ")+": "+alike[0].Source)
	}
	p := &page.Page{Title: "Built-in machines"}
	p.Add("", table)
	p.Add("Sources", sources)
	return p
}

// Page describes the machine in full.
func (m Profile) Page() *page.Page {
	p := &page.Page{Title: m.Name, Subtitle: m.About}
	t, count := m.Topology, func(n int) string { return given(float64(n), "") }
	var sides []string
	for _, side := range t.Sides {
		sides = append(sides, count(side))
	}
	p.Add("", present(page.Figures{
		{Name: "topology", Value: string(t.Kind)},
		{Name: "sides", Value: strings.Join(sides, " x ")},
		{Name: "dimensions", Value: count(t.Dimensions)},
		{Name: "arity", Value: count(t.Arity)},
		{Name: "taper", Value: count(t.Taper)},
		{Name: "hosts", Value: count(m.Hosts)},
		{Name: "ranks_per_host", Value: count(m.RanksPerHost)},
		{Name: "flop_rate", Value: cmp.Or(given(m.FlopRate, "flop/s"), "unknown")},
	}))
	p.Add("Between hosts", linkView(&m.Network)...)
	p.Add("Within a host", linkView(&m.Memory)...)
	if m.Source != "" {
		p.Add("Source", page.Text(m.Source))
	}
	return p
}

func linkView(l *machine.Link) []page.Block {
	pieces := page.Table{Header: []string{"from", "alpha", "beta", "1/beta", "more overhead"}}
	for _, p := range l.Pieces {
		pieces.Rows = append(pieces.Rows, []string{
			page.Size(int(p.From)), page.Quantity(p.Alpha, "s"), page.Quantity(p.Beta, "s/B"), cmp.Or(given(1/p.Beta, "B/s"), "-"),
			cmp.Or(given(p.Overhead, "s"), "-"),
		})
	}
	size := func(n int64) string {
		if n == 0 || n == machine.Unlimited {
			return ""
		}
		return page.Size(int(n))
	}
	figures := page.Figures{
		{Name: "gamma", Value: given(l.Gamma, "s"), Meaning: "for each hop after the first"},
		{Name: "overhead", Value: given(l.Overhead, "s"), Meaning: "of each processor, for a message"},
		{Name: "byte_overhead", Value: given(l.ByteOverhead, "s/B"), Meaning: "of each processor"},
		{Name: "sender_overhead", Value: given(l.SenderOverhead, "s/B"), Meaning: "more for the sender, beyond the burst"},
		{Name: "eager_bytes", Value: size(l.Eager), Meaning: "a longer message waits for its receive"},
		{Name: "buffer_bytes", Value: size(l.Buffer), Meaning: "may still have to leave when a send ends"},
		{Name: "rate", Value: given(l.Rate, "B/s"), Meaning: "sustained, one way"},
		{Name: "duplex_rate", Value: given(l.DuplexRate, "B/s"), Meaning: "both ways together"},
		{Name: "burst_bytes", Value: size(l.Burst), Meaning: "pass a rested link without regard to the rate"},
		{Name: "header_bytes", Value: size(l.Header), Meaning: "what each message adds to its length there"},
		{Name: "packet_bytes", Value: size(l.Packet), Meaning: "the unit in which a link interleaves messages"},
		{Name: "channels", Value: given(float64(l.Channels), ""), Meaning: "side by side, each with those betas"},
	}
	return []page.Block{pieces, present(figures)}
}

func present(figures page.Figures) page.Figures {
	return slices.DeleteFunc(figures, func(f page.Figure) bool { return f.Value == "" })
}

// given formats a figure that a profile may lack.
func given(x float64, unit string) string {
	switch {
	case x == 0 || math.IsInf(x, 0):
		return ""
	case unit == "":
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return page.Quantity(x, unit)
}
