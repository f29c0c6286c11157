package conflict

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

// A cell names one experiment of the tables.
type cell struct {
	kernel            string
	processors, banks int
}

func (p printed) cell() cell { return cell{p.kernel, p.processors, p.banks} }

// A replica is all of Calahan's experiments, done again.
type replica struct {
	baselines map[string]baseline
	responses map[string]response
	outcomes  map[cell]outcome
}

// experiments returns the rows that take a run. Those of Table 1 are among them.
func experiments() []printed {
	return slices.DeleteFunc(slices.Concat(table2, table3), func(row printed) bool { return row.kernel == averageRow })
}

func (s Study) replicate(rows []printed) (replica, error) {
	r := replica{make(map[string]baseline), make(map[string]response), make(map[cell]outcome)}
	for _, name := range BuiltIns().Names() {
		program, err := Load(name)
		if err != nil {
			return r, err
		}
		if r.baselines[name], err = s.baseline(program); err != nil {
			return r, err
		}
		if r.responses[name], err = r.baselines[name].respond(); err != nil {
			return r, err
		}
	}
	silent := s
	silent.Progress = nil
	for i, row := range rows {
		o, err := silent.contend(r.baselines[row.kernel], row.processors, row.banks)
		if err != nil {
			return r, err
		}
		r.outcomes[row.cell()] = o
		s.progress(i+1, len(rows))
	}
	return r, nil
}

// Tables repeats Calahan's experiments, and sets each result beside his.
func (s Study) Tables() (*report.Report, *page.Page, error) {
	if err := s.check(); err != nil {
		return nil, nil, err
	}
	r, err := s.replicate(experiments())
	if err != nil {
		return nil, nil, err
	}
	const processors, banks = 4, 64
	backward, err := s.picture("Figure 4: a backward stride cuts across the others", r.baselines["mul3-backward"], processors, banks)
	if err != nil {
		return nil, nil, err
	}
	forward, err := s.picture("With a forward stride, all accesses run side by side", r.baselines["mul3-forward"], processors, banks)
	if err != nil {
		return nil, nil, err
	}

	results := s.newReport(table1[0].processors)
	for _, name := range BuiltIns().Names() {
		r.baselines[name].record(results, "conflict-"+name, r.responses[name])
	}
	for _, row := range experiments() {
		test, params := "conflict-"+row.kernel, report.Params{"processors": row.processors, "banks": row.banks}
		r.outcomes[row.cell()].record(results, test, params)
		add(results, test, params, "paper_access_delay", row.accessDelay/100)
		add(results, test, params, "paper_algorithm_delay", row.algorithmDelay/100)
		add(results, test, params, "paper_sensitivity", row.sensitivity)
	}

	p := &page.Page{Title: "Conflict sensitivity", Subtitle: fmt.Sprintf("a simulated CRAY X-MP beside Calahan's of 1985, from seed %d", s.Seed)}
	p.Add("Tuning: conflicts off", page.Text("The kernels were tuned to these figures, with conflicts off. Nothing was fitted to the delays below."), r.tuning(), r.figure1())
	p.Add("Table 1: 16 processors", r.summary()...)
	p.Add("Table 2: 1 to 16 processors", r.delayChart("Figure 2", 16), r.delayChart("Figure 3", 8), r.delays(table2))
	p.Add("Table 3: a backward and a forward stride", r.delays(table3), backward, forward)
	p.Add("Findings", findingsTable(r.findings()))
	results.Notef("Each column named paper is Calahan's figure for the column before it. A ? marks a row in which the scan of his report is in doubt.")
	results.Notef("Delays are percentages, and ± is the 95%% margin of D_al. Averages leave out mul3.")
	addNotes(p, results)
	return results, p, nil
}

// off says how far a figure is from the paper's.
func off(ours, theirs float64) string { return fmt.Sprintf("%+.0f%%", 100*(ours/theirs-1)) }

// asPrinted formats a figure of the paper with the digits that it has there.
func asPrinted(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func points(x float64) string { return fmt.Sprintf("%.2f", 100*x) }

func (p printed) name() string {
	if p.doubtful {
		return p.kernel + " ?"
	}
	return p.kernel
}

// beside returns an empty table in which the paper's columns are set off.
func beside(header ...string) page.Table {
	return page.Table{Header: header, Tone: func(_, column int) page.Tone {
		if header[column] == "paper" {
			return page.Quiet
		}
		return ""
	}}
}

func (r replica) tuning() page.Table {
	t := beside("kernel", "clocks", "fetches", "U_m", "paper", "off by", "S_u", "paper", "off by")
	for _, want := range targets {
		b, uniform := r.baselines[want.kernel], r.responses[want.kernel].sensitivity
		t.Rows = append(t.Rows, []string{
			want.kernel, fmt.Sprintf("%.0f", b.clocks()), strconv.Itoa(b.Fetches / b.setup.Executions),
			decimal(b.utilization()), decimal(want.utilization), off(b.utilization(), want.utilization),
			decimal(uniform), decimal(want.uniform), off(uniform, want.uniform),
		})
	}
	return t
}

// summary returns Table 1, in two parts that each fit a terminal.
func (r replica) summary() []page.Block {
	use := beside("kernel", "banks", "U_m", "paper", "U_b", "paper", "S_u", "paper", "S_al/U_m", "paper")
	var rows []printed
	for _, row := range table1 {
		o := r.outcomes[row.cell()]
		use.Rows = append(use.Rows, []string{
			row.name(), strconv.Itoa(row.banks),
			decimal(o.memoryUtilization), decimal(row.memory), decimal(o.bankUtilization), decimal(row.bank),
			decimal(r.responses[row.kernel].sensitivity), decimal(row.uniform),
			decimal(o.sensitivity() / o.memoryUtilization), decimal(row.perUtilization),
		})
		rows = append(rows, row.printed)
	}
	return []page.Block{r.delays(rows), use}
}

func (r replica) delays(rows []printed) page.Table {
	t := beside("kernel", "CPUs", "banks", "D_ac", "paper", "D_al", "±", "paper", "off by", "S_al", "paper")
	for _, row := range rows {
		o := r.outcomes[row.cell()]
		access, algorithm, sensitivity, margin := o.accessDelay.value, o.algorithmDelay.value, o.sensitivity(), points(o.algorithmDelay.margin)
		if row.kernel == averageRow {
			access, algorithm, sensitivity = r.average(row.processors, row.banks)
			margin = ""
		}
		t.Rows = append(t.Rows, []string{
			row.name(), strconv.Itoa(row.processors), strconv.Itoa(row.banks),
			points(access), asPrinted(row.accessDelay),
			points(algorithm), margin, asPrinted(row.algorithmDelay), off(100*algorithm, row.algorithmDelay),
			decimal(sensitivity), decimal(row.sensitivity),
		})
	}
	return t
}

// compiled names the kernels that stand for ordinary Fortran.
var compiled = []string{"fft", "cfd", "mul1", "mul2"}

func (r replica) average(processors, banks int) (access, algorithm, sensitivity float64) {
	n := float64(len(compiled))
	for _, kernel := range compiled {
		o := r.outcomes[cell{kernel, processors, banks}]
		access += o.accessDelay.value / n
		algorithm += o.algorithmDelay.value / n
		sensitivity += o.sensitivity() / n
	}
	return access, algorithm, sensitivity
}

func (r replica) figure1() page.Chart {
	var series []page.Series
	for _, t := range targets {
		series = append(series, r.responses[t.kernel].series(t.kernel))
	}
	return uniformChart("Figure 1: uniform delay", series...)
}

// delayChart draws the algorithm delays of the machines that have so many banks for each processor.
func (r replica) delayChart(name string, banksEach int) page.Chart {
	c := page.Chart{
		Title:   fmt.Sprintf("%s: %d banks for each processor", name, banksEach),
		Caption: "Dashed lines are Calahan's. Shades are 95% confidence intervals.",
		X:       page.Axis{Label: "processors", Log: true}, Y: page.Axis{Label: "algorithm delay", Unit: "%"},
	}
	for i, t := range targets {
		ours, theirs := page.Series{Name: t.kernel, Color: i + 1}, page.Series{Style: page.Dashed, Color: i + 1}
		for _, row := range table2 {
			if row.kernel == t.kernel && row.banks == banksEach*row.processors {
				x, y := float64(row.processors), r.outcomes[row.cell()].algorithmDelay
				ours.Points = append(ours.Points, page.Point{X: x, Y: y.value, Low: y.value - y.margin, High: y.value + y.margin})
				theirs.Points = append(theirs.Points, page.Point{X: x, Y: row.algorithmDelay / 100})
			}
		}
		c.Series = append(c.Series, ours, theirs)
	}
	return c
}
