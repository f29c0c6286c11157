package report

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// A machine1995 is a row of Table 1 in Dongarra and Dunigan's "Message-Passing Performance of
// Various Computers", of August 1995.
type machine1995 struct {
	name               string
	latency, bandwidth float64 // in µs for 0 bytes, and in MB/s for a million
}

// The table has the two columns swapped in the four Convex rows for shared memory: the paper's
// Table 2 gives their latencies as 2.2 to 11 µs. They are put right here.
//
// Where labels compete for room, the earlier wins.
var (
	multiprocessors1995 = []machine1995{
		{"Cray T3D (sm)", 3, 128},
		{"Paragon (SUNMOS)", 25, 171},
		{"nCUBE 1", 384, 0.4},
		{"iPSC/860", 65, 3},
		{"IBM SP-2", 35, 35},
		{"CM-5", 95, 9},
		{"SGI", 10, 64},
		{"IBM SP-1", 270, 7},
		{"nCUBE 2", 154, 1.7},
		{"iPSC/2", 370, 2.8},
		{"Meiko CS2", 83, 43},
		{"Meiko CS2 (sm)", 11, 40},
		{"Cray T3D (PVM)", 21, 27},
		{"Paragon (OSF)", 29, 154},
		{"SPP1200 (sm 1-n)", 2.2, 92},
		{"SPP1000 (sm 1-n)", 2.5, 82},
		{"SPP1200 (sm m-n)", 11, 71},
		{"SPP1000 (sm m-n)", 12, 59},
		{"SPP1200 (PVM)", 63, 15},
		{"SPP1000 (PVM)", 76, 11},
		{"Cenju-3", 40, 13},
		{"Cenju-3 (sm)", 34, 25},
		{"KSR-1", 73, 8},
		{"Delta", 77, 8},
	}
	networks1995 = []machine1995{
		{"Ethernet", 500, 0.9},
		{"FDDI", 900, 9.7},
		{"ATM-100", 900, 3.5},
	}
)

// latencyMap places the echo of each source among the machines of 1995, as in the paper's Figure 5.
func latencyMap(sources []source) []page.Block {
	var today []page.Series
	for i, s := range sources {
		echo := filter(s.results, func(x Result) bool { return x.Test == "echo" })
		latency, bandwidth := withMetric(echo, "latency"), withMetric(echo, "bandwidth_1mb")
		if latency != nil && bandwidth != nil {
			point := page.Point{X: latency[0].Value, Y: bandwidth[0].Value, Label: s.name}
			today = append(today, page.Series{Name: s.name, Points: []page.Point{point}, Style: page.BigDots, Color: i + 1})
		}
	}
	if today == nil {
		return nil
	}
	series := func(name string, color int, machines []machine1995) page.Series {
		s := page.Series{Name: name, Style: page.Dots, Color: color}
		for _, m := range machines {
			s.Points = append(s.Points, page.Point{X: m.latency / 1e6, Y: m.bandwidth * 1e6, Label: m.name})
		}
		return s
	}
	const brown = 8
	then := []page.Series{series("Multiprocessors of 1995", page.Grey, multiprocessors1995), series("Local networks of 1995", brown, networks1995)}

	table := page.Table{Title: "The machines of 1995", Header: []string{"machine", "latency", "bandwidth"}, Folded: true}
	for _, p := range slices.SortedStableFunc(slices.Values(slices.Concat(then[0].Points, then[1].Points)),
		func(a, b page.Point) int { return cmp.Compare(a.X, b.X) }) {
		table.Rows = append(table.Rows, []string{p.Label, page.Quantity(p.X, "s"), page.Quantity(p.Y, "B/s")})
	}
	return []page.Block{page.Chart{
		Title:  "Among the machines of 1995",
		X:      page.Axis{Label: "latency of an empty message", Unit: "s", Log: true},
		Y:      page.Axis{Label: "bandwidth with messages of 1 MB", Unit: "B/s", Log: true},
		Series: append(then, today...),
		Large:  true,
		Caption: "Up and to the left is better. The figures of 1995 are from Table 1 of Jack J. Dongarra and Tom Dunigan, " +
			"“Message-Passing Performance of Various Computers”; sm is shared memory. That table swaps latency and bandwidth " +
			"for the Convex SPP1000 and SPP1200 with shared memory, as their Table 2 shows, and they are put right here.",
	}, page.OnlyHTML{Block: table}}
}
