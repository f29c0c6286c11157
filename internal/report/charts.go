package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report/page"
)

const (
	// maxSeries is the most lines that a reader can tell apart with ease.
	maxSeries = 8
	// maxCharts is the most for one test, parameter and unit.
	maxCharts = 12
	// maxSettings is the most values of other parameters, such as rank counts, that get charts of their own.
	maxSettings = 4
	// logRatio is the range of values beyond which an axis is logarithmic.
	logRatio = 30
)

// A source is results under a name, which is empty unless they are being compared.
type source struct {
	name    string
	results []Result
}

// A curve is a figure as one parameter changes.
type curve struct {
	source  string
	param   string
	others  Params // those that tell it from the other curves of its column
	results []Result
}

// curves divides a column along the parameter that makes the best abscissa.
func (c column) curves(source string) []curve {
	varying := c.varying()
	if len(varying) == 0 {
		return nil
	}
	param := varying[len(varying)-1]
	for _, known := range []string{"ranks", "n", "bytes"} {
		// Other parameters may follow from the ranks, as does the order of a matrix that fills their memory.
		if slices.Contains(varying, known) && (param != "ranks" || !c.determinedBy("ranks")) {
			param = known
		}
	}
	if c.determinedBy(param) {
		varying = nil
	}
	others := func(x Result) Params { return x.Params.only(varying).without(param) }
	var curves []curve
	for _, results := range groups(c, func(x Result) string { return others(x).String() }) {
		slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(a.Params[param], b.Params[param]) })
		curves = append(curves, curve{source, param, others(results[0]), results})
	}
	return curves
}

func (c curve) first() Result { return c.results[0] }

func (c curve) points() []page.Point {
	points := make([]page.Point, len(c.results))
	for i, x := range c.results {
		points[i] = page.Point{X: float64(x.Params[c.param]), Y: x.Value}
		points[i].Low, points[i].High = x.bounds()
	}
	return points
}

// charts draws the results of one test, with a chart for each parameter and unit.
func charts(sources []source) []page.Block {
	var curves, models []curve
	for _, s := range sources {
		// A count of cycles would only repeat the chart of its time.
		for _, column := range columns(filter(s.results, func(x Result) bool { return !x.ofPiece() && x.Unit != "" && x.Unit != "cycles" })) {
			for _, c := range column.curves(s.name) {
				switch {
				case len(c.results) < 3 || c.param == "ranks": // rank counts are drawn together, as scaling
				case strings.HasPrefix(c.first().Metric, modelPrefix):
					models = append(models, c)
				default:
					curves = append(curves, c)
				}
			}
		}
	}

	var blocks []page.Block
	for _, alike := range groups(curves, func(c curve) [2]string { return [2]string{c.param, c.first().Unit} }) {
		for _, some := range divide(alike) {
			chart, fits := chartOf(some), fitsOf(some, sources)
			if lines := append(fits, modelsOf(some, models)...); lines != nil {
				for i, s := range chart.Series {
					chart.Series[i].Name, chart.Series[i].Style = cmp.Or(s.Name, "measured"), page.Dots
				}
				if len(some) == 1 {
					lines[0].Name, lines[0].Color = "fit", 2
				} else {
					lines = append(lines, page.Series{Name: "fit", Style: page.Dashed, Color: page.Grey})
				}
				chart.Series = append(chart.Series, lines...)
			}
			blocks = append(blocks, chart)
			if fits != nil {
				blocks = append(blocks, ratesOf(chart))
			}
		}
	}
	return blocks
}

// divide shares curves evenly among charts, and keeps those of a metric together.
// If they are too many to take in, it leaves them to the tables.
func divide(curves []curve) [][]curve {
	metrics := groups(curves, func(c curve) [2]string { return [2]string{c.first().Test, c.first().Metric} })
	if settings := groups(curves, func(c curve) string { return c.others.String() }); len(metrics) > 1 && len(settings) > 1 {
		var all [][]curve
		for _, alike := range settings[max(0, len(settings)-maxSettings):] {
			all = append(all, divide(alike)...)
		}
		return all
	}
	widest := len(slices.MaxFunc(metrics, func(a, b []curve) int { return len(a) - len(b) }))
	charts := (len(metrics)-1)/max(maxSeries/widest, 1) + 1
	if widest > 2*maxSeries || charts > maxCharts {
		return nil
	}
	var all [][]curve
	for some := range slices.Chunk(metrics, (len(metrics)-1)/charts+1) {
		all = append(all, slices.Concat(some...))
	}
	return all
}

// chartOf draws curves that share a parameter and a unit. Each is named by what sets it apart.
func chartOf(curves []curve) page.Chart {
	first := curves[0].first()
	chart := page.Chart{
		X: page.Axis{Label: paramLabel(curves[0].param)},
		Y: page.Axis{Label: strings.ReplaceAll(first.Metric, "_", " "), Unit: first.Unit},
	}
	if strings.HasSuffix(curves[0].param, "bytes") {
		chart.X.Unit = "B"
	}
	differ := func(part func(curve) string) bool { return len(groups(curves, part)) > 1 }
	metric := func(c curve) string { return c.first().Metric }
	if differ(metric) {
		chart.Y.Label = unitLabel(first.Unit)
	}
	names := make([][]string, len(curves))
	for _, part := range []func(curve) string{
		func(c curve) string { return c.source },
		func(c curve) string { return c.first().Test },
		metric,
		func(c curve) string { return c.others.String() },
		func(c curve) string { return c.first().Transport },
	} {
		for i, c := range curves {
			if name := part(c); name != "" && differ(part) {
				names[i] = append(names[i], name)
			}
		}
	}

	var xs, ys []float64
	for i, c := range curves {
		points := c.points()
		for j, p := range points {
			xs, ys = append(xs, p.X), append(ys, p.Y)
			if len(curves) > 3 { // the shades would hide each other
				points[j].Low, points[j].High = 0, 0
			}
		}
		chart.Series = append(chart.Series, page.Series{Name: cmp.Or(strings.Join(names[i], ", "), c.source), Points: points})
	}
	chart.X.Log, chart.Y.Log = isWide(xs), isWide(ys)
	chart.Title = capital(chart.Y.Label) + " against " + chart.X.Label
	if others := curves[0].others.String(); others != "" && !differ(func(c curve) string { return c.others.String() }) {
		chart.Title += ", with " + others
	}
	return chart
}

// isWide reports whether values want a logarithmic axis.
func isWide(values []float64) bool {
	values = slices.DeleteFunc(values, func(x float64) bool { return x == 0 })
	return len(values) > 0 && slices.Min(values) > 0 && slices.Max(values) > logRatio*slices.Min(values)
}

// ratesOf turns a chart of time against size into one of bandwidth.
func ratesOf(times page.Chart) page.Chart {
	rates := times
	rates.Title, rates.Y, rates.Series = "Bandwidth against size", page.Axis{Label: "bandwidth", Unit: "B/s", Log: true}, nil
	for _, s := range times.Series {
		s.Points = slices.Clone(s.Points)
		for i, p := range s.Points {
			s.Points[i] = page.Point{X: p.X, Y: p.X / p.Y, Low: p.X / p.High, High: p.X / p.Low}
		}
		rates.Series = append(rates.Series, s)
	}
	return rates
}

// capital begins s with a capital, unless it begins with a name or a unit.
func capital(s string) string {
	first, _, _ := strings.Cut(s, " ")
	if s == "" || strings.ContainsAny(first, "_/") || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
