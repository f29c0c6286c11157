package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/report"
)

// A Record is the outcome of a check. Saved as a report's field "check", it is the
// baseline of a later one, and it has the report's version.
type Record struct {
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
	Drain    []string  `json:"drain"`
	Quick    bool      `json:"quick"`

	Hosts     []Host  `json:"hosts"`
	Bandwidth Matrix  `json:"bandwidth,omitempty"`
	Latency   Matrix  `json:"latency,omitempty"`
	Bisection float64 `json:"bisection,omitempty"` // of the worst cut that was tried
	Incast    float64 `json:"incast,omitempty"`
}

// A Finding is a fault, and the command that tests for it again.
type Finding struct {
	judge.Finding
	Repeat string `json:"repeat"`
}

// A Host is one with its best figures. Nil means not measured, and 0 a failure.
type Host struct {
	judge.Host
	ComputeRate     *float64 `json:"compute_rate,omitempty"`
	MemoryBandwidth *float64 `json:"memory_bandwidth,omitempty"`
	DiskBandwidth   *float64 `json:"disk_bandwidth,omitempty"`
}

// A Matrix has a row for each sender, with the best figure for each receiver.
type Matrix [][]*float64

// figure returns where a subject's figure is kept.
func (rec *Record) figure(s judge.Subject) **float64 {
	h := &rec.Hosts[s.From]
	switch s.Metric {
	case judge.Bandwidth:
		return &rec.Bandwidth[s.From][s.To]
	case judge.Latency:
		return &rec.Latency[s.From][s.To]
	}
	return [...]**float64{&h.ComputeRate, &h.MemoryBandwidth, &h.DiskBandwidth}[s.Metric]
}

// subjects yields those for which the record has room.
func (rec *Record) subjects(yield func(judge.Subject) bool) {
	for m, matrix := range []Matrix{judge.Bandwidth: rec.Bandwidth, judge.Latency: rec.Latency} {
		m := judge.Metric(m)
		for from := range rec.Hosts {
			for to := range rec.Hosts {
				has := m.OfHost() && from == to || matrix != nil && from != to
				if has && !yield(judge.Subject{Metric: m, Pair: judge.Pair{From: from, To: to}}) {
					return
				}
			}
		}
	}
}

// measured returns the subject under which s is measured.
func measured(s judge.Subject) judge.Subject {
	if s.Metric == judge.Latency && s.From > s.To {
		s.From, s.To = s.To, s.From
	}
	return s
}

func (r *run) record(v judge.Verdict) *Record {
	rec := &Record{Healthy: len(v.Findings) == 0, Findings: []Finding{}, Drain: []string{}, Quick: r.Quick}
	for _, h := range r.figures.Hosts {
		rec.Hosts = append(rec.Hosts, Host{Host: h})
	}
	for m, matrix := range map[judge.Metric]*Matrix{judge.Bandwidth: &rec.Bandwidth, judge.Latency: &rec.Latency} {
		for range r.hosts {
			if !r.figures.Skip[m] && len(r.hosts) > 1 {
				*matrix = append(*matrix, make([]*float64, len(r.hosts)))
			}
		}
	}
	for s := range rec.subjects {
		if len(r.figures.Samples(measured(s))) > 0 {
			*rec.figure(s) = new(r.figures.Best(measured(s)))
		}
	}
	for _, t := range v.Crowds {
		if t.Suspect.Metric == judge.Incast {
			rec.Incast = t.Got
		} else {
			rec.Bisection = min(t.Got, cmp.Or(rec.Bisection, t.Got))
		}
	}
	for _, f := range v.Findings {
		rec.Findings = append(rec.Findings, Finding{f, r.repeat(f)})
	}
	for _, h := range rec.Hosts {
		if slices.ContainsFunc(v.Findings, func(f judge.Finding) bool { return f.Drain && f.Hosts[0] == h.Name }) {
			rec.Drain = append(rec.Drain, h.Name)
		}
	}
	return rec
}

func (r *run) repeat(f judge.Finding) string {
	var among []Target
	for _, h := range r.hosts {
		if f.Among == nil || slices.Contains(f.Among, h.index) {
			among = append(among, h.Target)
		}
	}
	command := r.Command(among) + " --only " + f.Test
	if f.Test == judge.TestBurnIn {
		command += fmt.Sprint(" --burn-in ", r.BurnIn)
	}
	return command
}

// report returns the record in the shape of all of Parley's results.
func (r *run) report(rec *Record, v judge.Verdict) (*report.Report, error) {
	first := rec.Hosts[max(slices.IndexFunc(rec.Hosts, func(h Host) bool { return h.Lost == "" }), 0)]
	out := &report.Report{
		Format: report.Format, Transport: "tcp", Ranks: len(rec.Hosts), Notes: slices.Concat(r.notes, v.Notes),
		Machine: report.Machine{Host: first.Name, CPU: first.CPU, Cores: first.Cores, OS: runtime.GOOS, Arch: runtime.GOARCH},
	}
	if first.NIC.Name != "" {
		out.Network = &report.Network{Protocol: "tcp", Interface: first.NIC.Name}
	}
	r.addNotes(out, rec)
	add := func(params report.Params, metric string, value float64, unit string, samples []float64) {
		out.Results = append(out.Results, report.Result{Test: "check", Params: params, Metric: metric, Value: value, Unit: unit, Spread: report.SpreadOf(samples)})
	}
	add(report.Params{}, "faults", float64(len(rec.Findings)), "", []float64{float64(len(rec.Findings))})
	for i := range rec.Hosts {
		for _, c := range columns {
			if values := c.values(rec, i); len(values) > 0 {
				samples := values
				if c.metric.OfHost() {
					samples = r.figures.Samples(judge.Subject{Metric: c.metric, Pair: judge.Pair{From: i, To: i}})
				}
				add(report.Params{"index": i}, c.name, report.SpreadOf(values).Median, c.metric.Unit(), samples)
				out.Results[len(out.Results)-1].Host = rec.Hosts[i].Name
			}
		}
	}
	for i, t := range v.Crowds {
		add(report.Params{"pairs": len(t.Suspect.Pairs), "pattern": i}, t.Suspect.Metric.String(), t.Got, "B/s", []float64{t.Got})
	}
	var err error
	out.Check, err = json.Marshal(rec)
	return out, err
}

// addNotes says what limits the check, and what it has seen that is no fault.
func (r *run) addNotes(out *report.Report, rec *Record) {
	machines, passing := make(map[string]bool), 0
	shared := false
	for _, h := range rec.Hosts {
		shared = shared || h.Machine != "" && machines[h.Machine]
		machines[h.Machine] = true
	}
	for s := range r.figures.Failures {
		if s.Metric < judge.Bisection && r.figures.Best(s) > 0 { // a crowd's pairs have no samples
			passing++
		}
	}
	if shared {
		out.Notef("Some hosts share a machine, so they were measured one at a time, and judged with wider margins.")
	}
	if passing > 0 {
		out.Notef("%s failed, and worked at another time.", english.Plural(passing, "test", ""))
	}
	switch old := r.Baseline; {
	case old == nil && len(rec.Hosts) == 1:
		out.Notef("One host has no peers, so without --baseline only its answers are judged, and not its speed.")
	case old == nil:
	case old.Quick != r.Quick:
		out.Notef("Only one of this check and its baseline had --quick, which changes the figures somewhat.")
	case !old.Healthy:
		out.Notef("The baseline was saved with faults.")
	}
	if len(r.Only) > 0 {
		out.Notef("Only these tests were asked for: %s.", strings.Join(r.Only, ", "))
	}
}

// ReadBaseline returns the record in a file that a check has saved.
func ReadBaseline(path string) (*Record, error) {
	runs, err := report.ReadRuns(path)
	if err != nil {
		return nil, err
	}
	if len(runs.Paths) != 1 || runs.Paths[0] != path {
		return nil, fmt.Errorf("cannot use %s as a baseline: it must be one file", path)
	}
	rec, err := RecordOf(runs.Report())
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as a baseline: %w", path, err)
	}
	return rec, nil
}

// RecordOf returns the record in a report that has been read.
func RecordOf(r *report.Report) (*Record, error) {
	if r.Check == nil {
		return nil, errors.New("it is not from parley check: save one with parley check --json FILE")
	}
	rec := new(Record)
	if err := json.Unmarshal(r.Check, rec); err != nil {
		return nil, fmt.Errorf("its check is damaged: %w", err)
	}
	if fault := rec.fault(); fault != "" {
		return nil, errors.New("its check is damaged: " + fault)
	}
	return rec, nil
}

// fault says what makes a record impossible, if anything does.
func (rec *Record) fault() string {
	n := len(rec.Hosts)
	if n == 0 || n > MaxHosts {
		return fmt.Sprintf("it has %d hosts, and must have 1 to %d", n, MaxHosts)
	}
	for _, m := range []Matrix{rec.Bandwidth, rec.Latency} {
		if m != nil && (len(m) != n || slices.ContainsFunc(m, func(row []*float64) bool { return len(row) != n })) {
			return fmt.Sprintf("a matrix is not %d by %[1]d, as its hosts are", n)
		}
	}
	for s := range rec.subjects {
		if value := *rec.figure(s); value != nil && (*value < 0 || *value > 1e30) {
			return fmt.Sprintf("%g is no %s figure for %q", *value, s.Metric, rec.Hosts[s.From].Name)
		}
	}
	return ""
}

func (rec *Record) figures() *judge.Figures {
	f := judge.NewFigures(make([]judge.Host, len(rec.Hosts)))
	f.Bisected = rec.Bisection
	for i, h := range rec.Hosts {
		f.Hosts[i] = h.Host
	}
	for s := range rec.subjects {
		if value := *rec.figure(s); value != nil && s == measured(s) {
			f.Add(s, *value)
		}
	}
	return f
}
