package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/report/page"
)

// Page lays out the prediction.
func (p *Prediction) Page() *page.Page {
	job := english.Plural(len(p.Trace.Ranks), "rank", "") + " on " + english.Plural(len(p.Trace.Hosts), "host", "")
	out := &page.Page{Title: p.Path, Subtitle: job}
	if p.Trace.Command != nil {
		out.Subtitle = shorten(commandOf(p.Trace)) + ", " + job
	}
	out.Add("Recording machine", p.recordingMachine())
	if len(p.Outcomes) == 1 {
		out.Add("Prediction: "+caseName(p.Outcomes[0].Case), p.prediction(p.Outcomes[0]))
		out.Add("Sensitivity: to "+linkName(p.Outcomes[0]), sensitivity(p.Outcomes[0]))
	} else {
		out.Add("Predictions", p.predictions())
		out.Add("Sensitivity", p.sensitivities(), page.Text("Latency and bandwidth: per cent of run time for each per cent that the link is worse. "+
			"Then the added latency that slows the program by so much."))
	}
	var charts []page.Block
	for _, e := range p.extrapolations() {
		charts = append(charts, e.charts(p.Time)...)
	}
	out.Add("Extrapolation", charts...)
	out.Add("Notes", page.List(p.notes()))
	return out
}

func (p *Prediction) recordingMachine() page.Figures {
	signed := func(x float64) string { return strings.Replace(fmt.Sprintf("%+.1f%%", 100*x), "-0.0", "+0.0", 1) }
	figures := page.Figures{
		{Name: "Recorded time", Value: page.Quantity(p.Time, "s")},
		{Name: "Replay error", Value: signed(p.Error()), Meaning: "the replay here takes " + page.Quantity(p.Replayed, "s") + "; calls keep what the links do not explain"},
		{Name: "Links alone", Value: signed(p.LinksAloneError()), Meaning: "without that (packing, stalls, lags): how well the model fits"},
	}
	if p.Profiled {
		figures[1].Meaning = "the replay here takes " + page.Quantity(p.Replayed, "s")
		return append(figures[:2], page.Figure{Name: "Profile", Value: shorten(p.Machine.Name), Meaning: "as it was simulated"})
	}
	add := func(name string, l *machine.Link, shown replay.Evidence) {
		if shown.Latency {
			figures = append(figures, page.Figure{Name: name + " latency", Value: page.Quantity(l.Latency(), "s"), Meaning: "fitted to the trace"})
		}
		if shown.Bandwidth {
			figures = append(figures, page.Figure{Name: name + " bandwidth", Value: page.Quantity(l.Bandwidth(), "B/s"), Meaning: "fitted to its longest messages"})
		}
	}
	add("Memory", &p.Machine.Memory, p.Memory)
	add("Network", &p.Machine.Network, p.Network)
	return figures
}

// ratio formats a quotient, of which a job that takes no time has none.
func ratio(a, b float64, unit string) string {
	switch x := a / b; {
	case b == 0:
		return "-"
	case unit == "%":
		return fmt.Sprintf("%.1f%%", 100*x)
	default:
		return page.Quantity(x, unit)
	}
}

func (p *Prediction) prediction(o replay.Outcome) page.Figures {
	part := func(name string, seconds float64) page.Figure {
		return page.Figure{Name: name, Value: page.Quantity(seconds, "s"), Meaning: ratio(seconds, o.Time(), "%") + " of the critical path"}
	}
	computation, latency, bandwidth := o.Split()
	return page.Figures{
		{Name: "Predicted time", Value: page.Quantity(o.Time(), "s"), Meaning: "on " + english.Plural(o.Hosts, "host", "")},
		{Name: "Speed-up", Value: ratio(p.Time, o.Time(), ""), Meaning: "over the recorded time"},
		part("Computation", computation), part("Latency", latency), part("Bandwidth", bandwidth),
	}
}

func linkName(o replay.Outcome) string {
	name := "shared memory"
	if o.Network {
		name = "the network"
	}
	if math.IsInf(o.Link.Bandwidth(), 1) {
		return name + ", of " + page.Quantity(o.Link.Latency(), "s") + " and unlimited bandwidth"
	}
	return name + ", of " + page.Quantity(o.Link.Latency(), "s") + " and " + page.Quantity(o.Link.Bandwidth(), "B/s")
}

func sensitivity(o replay.Outcome) page.Figures {
	trips, byLatency := o.ByLatency()
	bytes, byBandwidth := o.ByBandwidth()
	figures := page.Figures{
		{Name: "To latency", Value: relative(byLatency), Meaning: "% of time for each %; " + page.Quantity(trips*1e-6, "s") + " for each µs more"},
		{Name: "To bandwidth", Value: relative(byBandwidth), Meaning: "% of time for each %; " + page.Quantity(bytes*1e-9, "s") + " for each ns more that a byte takes"},
	}
	for i, slowdown := range replay.Slowdowns {
		figures = append(figures, page.Figure{
			Name: fmt.Sprintf("Tolerance, %.0f%%", 100*slowdown), Value: tolerated(o.Tolerances[i]),
			Meaning: fmt.Sprintf("of added latency slows the program by %.0f%%", 100*slowdown),
		})
	}
	return figures
}

func relative(x float64) string { return strconv.FormatFloat(x, 'f', 3, 64) }

func tolerated(seconds float64) string {
	if math.IsInf(seconds, 1) {
		return "no amount"
	}
	return page.Quantity(seconds, "s")
}

func (p *Prediction) predictions() page.Table {
	t := page.Table{Header: []string{"machine", "hosts", "time", "speed-up", "computation", "latency", "bandwidth"}}
	for _, o := range p.Outcomes {
		computation, latency, bandwidth := o.Split()
		t.Rows = append(t.Rows, []string{
			caseName(o.Case), strconv.Itoa(o.Hosts), page.Quantity(o.Time(), "s"), ratio(p.Time, o.Time(), ""),
			ratio(computation, o.Time(), "%"), ratio(latency, o.Time(), "%"), ratio(bandwidth, o.Time(), "%"),
		})
	}
	return t
}

func (p *Prediction) sensitivities() page.Table {
	t := page.Table{Header: []string{"machine", "latency", "bandwidth", "for each µs"}}
	for _, slowdown := range replay.Slowdowns {
		t.Header = append(t.Header, fmt.Sprintf("%.0f%% slower", 100*slowdown))
	}
	for _, o := range p.Outcomes {
		trips, byLatency := o.ByLatency()
		_, byBandwidth := o.ByBandwidth()
		row := []string{caseName(o.Case), relative(byLatency), relative(byBandwidth), page.Quantity(trips*1e-6, "s")}
		for _, seconds := range o.Tolerances {
			row = append(row, tolerated(seconds))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// An extrapolation is the curves against one figure.
type extrapolation struct {
	metric, caption string
	axis            page.Axis
	curves          []replay.Curve
}

func (p *Prediction) extrapolations() []extrapolation {
	network := "All time between hosts is divided by the speed."
	if len(p.ByNetwork) > 0 && p.ByNetwork[0].Machine == nil && p.Network == (replay.Evidence{}) && p.ByNetwork[0].Bandwidth == 0 {
		network += " The trace shows no network, so one of " + page.Quantity(p.Machine.Network.Latency(), "s") + " and " +
			page.Quantity(p.Machine.Network.Bandwidth(), "B/s") + " is assumed."
	}
	return []extrapolation{
		{"network_speed", network, page.Axis{Label: "network speed", Log: true}, p.ByNetwork},
		{"cpu_speed", "Computation is divided by the speed.", page.Axis{Label: "processor speed", Log: true}, p.ByCPU},
		{"added_latency", "It is added to the network, or to shared memory on one host.", page.Axis{Label: "added latency", Unit: "s", Log: true}, p.ByLatency},
	}
}

func (e extrapolation) charts(recorded float64) []page.Block {
	times := page.Chart{Title: "Time against " + e.axis.Label, Caption: e.caption, X: e.axis, Y: page.Axis{Label: "time", Unit: "s", Log: true}}
	speedUps := page.Chart{Title: "Speed-up against " + e.axis.Label, Caption: "Over the recorded time.", X: e.axis, Y: page.Axis{Label: "speed-up", Log: true}}
	for _, curve := range e.curves {
		time, speedUp := page.Series{Name: caseName(curve.Case)}, page.Series{Name: caseName(curve.Case)}
		for i, x := range curve.X {
			time.Points = append(time.Points, page.Point{X: x, Y: curve.Times[i]})
			speedUp.Points = append(speedUp.Points, page.Point{X: x, Y: recorded / curve.Times[i]})
		}
		times.Series, speedUps.Series = append(times.Series, time), append(speedUps.Series, speedUp)
	}
	return []page.Block{times, speedUps}
}
