package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/trace"
)

// A Prediction is a study of a trace, as parley predict shows it.
type Prediction struct {
	Path  string // of the trace
	Trace *trace.Trace
	*replay.Study
	Notes []string // those of the command, which come first
}

// Report returns the figures. With several cases, the parameter "case" counts
// them from 1. A result's host is the name of its case.
func (p *Prediction) Report() *Report {
	r := &Report{Format: Format, Ranks: len(p.Trace.Ranks), Transport: "replay", Notes: p.notes(), About: map[string]string{
		"predict":       "the time that the traced job would take, by replay",
		"extrapolation": "the predicted time as one figure of the machine varies",
	}}
	host := p.Trace.Hosts[p.Trace.Ranks[0].Host]
	r.Machine = Machine{Host: host.Name, Cores: host.Cores}
	test, name, params := "predict", "", Params{}
	add := func(metric string, value float64, unit string) {
		if !math.IsInf(value, 0) && !math.IsNaN(value) {
			r.Results = append(r.Results, Result{Test: test, Params: params, Metric: metric, Value: value, Unit: unit, Host: name})
		}
	}
	add("recorded_time", p.Time, "s")
	add("replayed_time", p.Replayed, "s")
	add("replay_error", p.Error(), "%")
	add("links_alone_error", p.LinksAloneError(), "%")
	for i, o := range p.Outcomes {
		if name = caseName(o.Case); len(p.Outcomes) > 1 {
			params = Params{"case": i + 1}
		}
		computation, latency, bandwidth := o.Split()
		trips, byLatency := o.ByLatency()
		bytes, byBandwidth := o.ByBandwidth()
		add("time", o.Time(), "s")
		add("speed_up", p.Time/o.Time(), "")
		add("path_computation", computation, "s")
		add("path_latency", latency, "s")
		add("path_bandwidth", bandwidth, "s")
		add("latency_slope", trips, "")
		add("latency_sensitivity", byLatency, "")
		add("bandwidth_slope", bytes, "B")
		add("bandwidth_sensitivity", byBandwidth, "")
		for k, slowdown := range replay.Slowdowns {
			add(fmt.Sprintf("latency_tolerance_%.0f", 100*slowdown), o.Tolerances[k], "s")
		}
		add("link_latency", o.Link.Latency(), "s")
		add("link_bandwidth", o.Link.Bandwidth(), "B/s")
		add("network_speed", cmp.Or(o.NetworkSpeed, 1), "")
		add("cpu_speed", cmp.Or(o.CPUSpeed, 1), "")
		add("hosts", float64(o.Hosts), "")
	}
	test = "extrapolation"
	for _, e := range p.extrapolations() {
		for i, curve := range e.curves {
			for k, x := range curve.X {
				name, params = caseName(curve.Case), Params{"curve": i + 1, "point": k + 1}
				add(e.metric, x, e.axis.Unit)
				add("time_by_"+e.metric, curve.Times[k], "s")
			}
		}
	}
	return r
}

// caseName says how a case differs from the recording machine.
func caseName(c replay.Case) string {
	parts := []string{"recorded"}
	if c.Machine != nil {
		parts[0] = c.Machine.Name
	}
	add := func(set bool, part string) {
		if set {
			parts = append(parts, part)
		}
	}
	factor := func(x float64) string { return "x" + strconv.FormatFloat(x, 'g', -1, 64) }
	add(c.RanksPerHost > 0, strconv.Itoa(c.RanksPerHost)+" a host")
	add(c.HasLatency, page.Quantity(c.Latency, "s"))
	add(c.Bandwidth > 0, page.Quantity(c.Bandwidth, "B/s"))
	add(c.NetworkSpeed > 0, "network "+factor(c.NetworkSpeed))
	add(c.CPUSpeed > 0, "CPU "+factor(c.CPUSpeed))
	add(c.Ideal, "ideal network")
	return strings.Join(parts, ", ")
}

// notes says what the figures rest on.
func (p *Prediction) notes() []string {
	r := Report{Notes: append([]string(nil), p.Notes...)}
	anyOutcome := func(test func(replay.Outcome) bool) (names string) {
		var found []string
		for _, group := range groups(p.Outcomes, func(o replay.Outcome) *machine.Machine { return o.Machine }) {
			for _, o := range group {
				if test(o) {
					found = append(found, caseName(replay.Case{Machine: o.Machine}))
					break
				}
			}
		}
		return english.WordSeries(found, "and")
	}
	if p.Trace.Cut {
		r.Notef("The trace lacks its end, so the job did not finish, or the file was cut short. The times are those of the part that it holds.")
	} else if p.Unfinished > 0 {
		r.Notef("The job did not finish: %d of its %s stopped early. The times are those of the part that ran.",
			p.Unfinished, english.Plural(len(p.Trace.Ranks), "rank", ""))
	}
	if p.Unplanned > 0 {
		r.Notef("The recorded time is kept for %s, in which the ranks did not all take part alike.", english.Plural(p.Unplanned, "collective", ""))
	}
	if anyOutcome(func(o replay.Outcome) bool { return o.CPUSpeed > 0 }) == "" {
		r.Notef("Computation takes as long as it was recorded to, on every machine; --cpu-speed changes that.")
	} else {
		r.Notef("Computation takes its recorded time, divided by the CPU speed.")
	}
	if p.Trace.Crowds() != nil {
		const crowded, own = "The ranks outnumbered the cores. ", "each rank has a core, and an estimate of its waits for one is taken out."
		if slices.ContainsFunc(p.Outcomes, func(o replay.Outcome) bool { return o.Crowded }) {
			r.Notef(crowded + "On the recording machine they still do, and their waits for a core count as computation. With --machine, --ranks-per-host or --ideal, " + own)
		} else {
			r.Notef(crowded + "In the prediction " + own)
		}
	}
	if running := p.Running(); running > 0 && running < 0.8 {
		r.Notef("The ranks had a core for at most %.0f%% of what counts as computation. If they did not sleep or wait for a disk, "+
			"other work took their cores, and every prediction is too slow: record again on an idle machine.", 100*running)
	}
	if p.Trace.Simulated != "" {
		r.Notef("The trace's times are simulated, on %s.", p.Trace.Simulated)
	}
	for _, link := range []struct {
		name, remedy string
		link         *machine.Link
		evidence     replay.Evidence
		used         func(replay.Outcome) (own bool, given replay.Evidence)
	}{
		{"shared memory", "", &p.Machine.Memory, p.Memory, func(o replay.Outcome) (bool, replay.Evidence) { return o.OwnMemory, replay.Evidence{} }},
		{"a network", " Choose one with --machine, or with --latency and --bandwidth.", &p.Machine.Network, p.Network, func(o replay.Outcome) (bool, replay.Evidence) {
			return o.OwnNetwork, replay.Evidence{Latency: o.HasLatency, Bandwidth: o.Bandwidth > 0}
		}},
	} {
		if names := anyOutcome(func(o replay.Outcome) bool { own, _ := link.used(o); return own && o.Machine != nil }); names != "" {
			r.Notef("There are no figures for %s in %s, so those of the recording machine stand in.", link.name, names)
		}
		var assumed []string
		if !link.evidence.Latency && anyOutcome(func(o replay.Outcome) bool { own, given := link.used(o); return own && !given.Latency }) != "" {
			assumed = append(assumed, "latency ("+page.Quantity(link.link.Latency(), "s")+")")
		}
		if !link.evidence.Bandwidth && anyOutcome(func(o replay.Outcome) bool {
			own, given := link.used(o)
			return own && !given.Bandwidth && o.Path.Bandwidth > o.Time()/100
		}) != "" {
			assumed = append(assumed, "bandwidth ("+page.Quantity(link.link.Bandwidth(), "B/s")+")")
		}
		if assumed != nil {
			r.Notef("The trace does not show the %s of %s, so that is assumed.%s", english.WordSeries(assumed, "or"), link.name, link.remedy)
		}
	}
	if names := anyOutcome(func(o replay.Outcome) bool { return o.Buffered > 0 }); names != "" {
		r.Notef("On %s the program would deadlock, since it counts on sends beyond the eager limit to end before their receives. The replay lets them.", names)
	}
	return r.Notes
}
