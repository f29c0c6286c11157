package conflict

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/conflict/xmp"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

// maxListed is the most accesses that a terminal shows one to a line.
const maxListed = 16

// A simulation is all that is found out about one kernel on one size of machine.
type simulation struct {
	baseline          baseline
	response          response
	critical          []float64
	processors, banks int
	outcome
}

// Simulate runs a kernel with conflicts and without, and returns the results and their presentation.
func (s Study) Simulate(program *cal.Program, processors, banks int) (_ *report.Report, _ *page.Page, err error) {
	if err := s.check(); err != nil {
		return nil, nil, err
	}
	m := simulation{processors: processors, banks: banks}
	if m.baseline, err = s.baseline(program); err != nil {
		return nil, nil, err
	}
	if m.outcome, err = s.contend(m.baseline, processors, banks); err != nil {
		return nil, nil, err
	}
	if m.response, err = m.baseline.respond(); err != nil {
		return nil, nil, err
	}
	if m.critical, err = m.baseline.criticalPath(); err != nil {
		return nil, nil, err
	}
	picture, err := s.picture("The banks, clock by clock", m.baseline, processors, banks)
	if err != nil {
		return nil, nil, err
	}

	r := s.newReport(processors)
	m.record(r)
	p := &page.Page{Title: program.Name, Subtitle: fmt.Sprintf("a simulated CRAY X-MP with %s and %s",
		english.Plural(processors, "processor", ""), english.Plural(banks, "bank", ""))}
	p.Add(fmt.Sprintf("With conflicts: %d trials from seed %d, and 95%% confidence", m.trials, s.Seed), m.withConflicts(), m.causes(), picture)
	p.Add("Without conflicts", m.withoutConflicts(), uniformChart("Uniform delay", m.response.series(program.Name)))
	p.Add("Critical path", m.path()...)
	addNotes(p, r)
	return r, p, nil
}

func (s Study) newReport(processors int) *report.Report {
	r := &report.Report{Format: report.Format, Machine: report.Machine{Host: "simulated", CPU: "CRAY X-MP", Cores: processors}, Ranks: processors}
	for _, p := range s.Machine.Parameters() {
		if *p.Value != p.Standard {
			r.Notef("The machine's %s is %d, in place of %d.", p.Name, *p.Value, p.Standard)
		}
	}
	return r
}

func addNotes(p *page.Page, r *report.Report) {
	var notes []page.Block
	for _, note := range r.Notes {
		notes = append(notes, page.Note(note))
	}
	p.Add("", notes...)
}

// add adds a pure number to the report, if it is defined.
func add(r *report.Report, test string, params report.Params, metric string, value float64) {
	if !math.IsNaN(value) {
		r.Results = append(r.Results, report.Result{Test: test, Params: params, Metric: metric, Value: value})
	}
}

func (o outcome) record(r *report.Report, test string, params report.Params) {
	add(r, test, params, "access_delay", o.accessDelay.value)
	add(r, test, params, "access_delay_margin", o.accessDelay.margin)
	add(r, test, params, "algorithm_delay", o.algorithmDelay.value)
	add(r, test, params, "algorithm_delay_margin", o.algorithmDelay.margin)
	add(r, test, params, "sensitivity", o.sensitivity())
	add(r, test, params, "sensitivity_margin", o.sensitivityMargin)
	add(r, test, params, "memory_utilization", o.memoryUtilization)
	add(r, test, params, "bank_utilization", o.bankUtilization)
	add(r, test, params, "rule_estimate", ruleFactor*o.memoryUtilization)
}

func (b baseline) record(r *report.Report, test string, response response) {
	none := report.Params{}
	add(r, test, none, "conflict_free_clocks", b.clocks())
	add(r, test, none, "conflict_free_utilization", b.utilization())
	add(r, test, none, "uniform_sensitivity", response.sensitivity)
	for step, delay := range response.delays {
		add(r, test, report.Params{"delay_percent": 100 * step / delaySteps}, "uniform_algorithm_delay", delay)
	}
}

func (m simulation) record(r *report.Report) {
	const test = "conflict"
	m.outcome.record(r, test, report.Params{"processors": m.processors, "banks": m.banks})
	m.baseline.record(r, test, m.response)
	for i, share := range m.critical {
		if m.baseline.Accesses[i].Count > 0 {
			add(r, test, report.Params{"line": m.baseline.setup.Program.Code[i].Line}, "critical_share", share)
		}
	}
	if m.waited() == 0 {
		r.Notef("No vector access was delayed, so there is no sensitivity.")
	}
	if m.critical == nil {
		r.Notef("The critical path is left out: a run for each access would take more than %d clocks in all.", maxPathClocks)
	}
	if m.changed {
		r.Notef("Conflicts change this kernel's results: a load and a store of one word overtake each other. Put CMR between them.")
	}
}

func percent(x float64) string { return fmt.Sprintf("%.2f%%", 100*x) }

func decimal(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf("%.3f", x)
}

func (m simulation) withConflicts() page.Figures {
	var spread string
	if m.waited() > 0 {
		spread = "±" + decimal(m.sensitivityMargin)
	}
	return page.Figures{
		{Name: "access delay", Value: percent(m.accessDelay.value), Spread: "±" + percent(m.accessDelay.margin), Meaning: "D_ac: clocks waited, for each word of a vector"},
		{Name: "algorithm delay", Value: percent(m.algorithmDelay.value), Spread: "±" + percent(m.algorithmDelay.margin), Meaning: "D_al: the rise in the kernel's time"},
		{Name: "sensitivity", Value: decimal(m.sensitivity()), Spread: spread, Meaning: "S_al = D_al / D_ac"},
		{Name: "rule of thumb", Value: decimal(ruleFactor * m.memoryUtilization), Meaning: "0.65 U_m, which estimates S_al of compiled code"},
		{Name: "memory utilization", Value: decimal(m.memoryUtilization), Meaning: "U_m: words in a clock, of 3"},
		{Name: "bank utilization", Value: decimal(m.bankUtilization), Meaning: "U_b: 1 if all banks are used alike"},
	}
}

func (m simulation) causes() page.Table {
	t := page.Table{Title: "Why accesses wait"}
	names := [...]string{xmp.BankBusy: "bank busy", xmp.Simultaneous: "simultaneous bank", xmp.Section: "section", xmp.Fetching: "instruction fetch"}
	for cause := xmp.BankBusy; cause < xmp.Outcomes && m.waited() > 0; cause++ {
		t.Rows = append(t.Rows, []string{names[cause], percent(ratio(m.requests[cause], m.waited()))})
	}
	return t
}

func (m simulation) withoutConflicts() page.Figures {
	b := m.baseline
	return page.Figures{
		{Name: "clocks", Value: fmt.Sprintf("%.0f", b.clocks()), Meaning: "of one execution"},
		{Name: "buffer fetches", Value: fmt.Sprintf("%.0f", ratio(b.Fetches, b.setup.Executions)), Meaning: "in one execution"},
		{Name: "memory utilization", Value: decimal(b.utilization()), Meaning: "U_m"},
		{Name: "uniform sensitivity", Value: decimal(m.response.sensitivity), Meaning: "S_u: when all accesses are a little late"},
		{Name: "at 100% delay", Value: decimal(m.response.delays[delaySteps]), Meaning: "when all take twice as long"},
	}
}

func (r response) series(name string) page.Series {
	s := page.Series{Name: name}
	for step, delay := range r.delays {
		s.Points = append(s.Points, page.Point{X: ratio(step, delaySteps), Y: delay})
	}
	return s
}

func uniformChart(title string, series ...page.Series) page.Chart {
	return page.Chart{
		Title: title, Series: series,
		Caption: "Conflicts are off, and every access is delayed alike. The slope at the origin is S_u.",
		X:       page.Axis{Label: "access delay", Unit: "%"}, Y: page.Axis{Label: "algorithm delay", Unit: "%"},
	}
}

// path lists the vector accesses, with the share of each that is on the critical path.
func (m simulation) path() []page.Block {
	b := m.baseline
	t := page.Table{Header: []string{"line", "access", "times", "critical", "mean wait, in clocks"}}
	var lines []string
	var all, critical float64
	for i, share := range m.critical {
		count, in := b.Accesses[i].Count, b.setup.Program.Code[i]
		if count == 0 {
			continue
		}
		times := ratio(count, b.setup.Executions)
		all, critical = all+times, critical+times*share
		if share > 0 {
			lines = append(lines, strconv.Itoa(in.Line))
		}
		t.Rows = append(t.Rows, []string{
			strconv.Itoa(in.Line), in.Text, fmt.Sprintf("%.0f", times), fmt.Sprintf("%.0f%%", 100*share), fmt.Sprintf("%.1f", ratio(m.waits[i], count*m.samples)),
		})
	}
	if t.Rows == nil {
		return nil
	}
	summary := page.Text(fmt.Sprintf("Vector accesses that delay the kernel if they are one clock late: %.0f of %.0f.", critical, all))
	if len(t.Rows) <= maxListed {
		return []page.Block{summary, t}
	}
	t.Title, t.Folded = "Every access", true
	blocks := []page.Block{summary, page.OnlyHTML{Block: t}}
	if lines != nil {
		blocks = append(blocks, page.OnlyText{Block: page.Text("They are on lines " + strings.Join(lines, ", ") + ".")})
	}
	return blocks
}

// Output returns the words of an array after one execution of the kernel without conflicts.
func (s Study) Output(program *cal.Program, name string) ([]uint64, error) {
	array, ok := program.Arrays[strings.ToUpper(name)]
	if !ok {
		return nil, fmt.Errorf("%s has no data named %q", program.Name, name)
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	t, err := alone(xmp.Setup{Machine: s.Machine, Program: program, Processors: 1, Banks: 1, Executions: 1, MaxClocks: s.MaxClocks})
	if err != nil {
		return nil, err
	}
	return t.Data[array.Start:][:array.Words], nil
}
