package report

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report/page"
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
	series := func(name string, color int, machines []machine.Echo1995) page.Series {
		s := page.Series{Name: name, Style: page.Dots, Color: color}
		for _, m := range machines {
			s.Points = append(s.Points, page.Point{X: m.Latency / 1e6, Y: m.Bandwidth * 1e6, Label: m.Label})
		}
		return s
	}
	const brown = 8
	then := []page.Series{series("Multiprocessors of 1995", page.Grey, machine.Multiprocessors1995()), series("Local networks of 1995", brown, machine.Networks1995())}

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
