package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/model"
)

// Fitted returns the results that describe a fit of time against bytes: the bandwidth and n_half
// of the whole curve, and alpha, beta and n_half for each piece.
func Fitted(test string, curve model.Curve, points []model.Point) []Result {
	if curve == nil {
		return nil
	}
	var results []Result
	add := func(metric string, value float64, unit string, params Params) {
		results = append(results, Result{Test: test, Params: params, Metric: metric, Value: value, Unit: unit})
	}
	add("bandwidth", curve.Rate(), "B/s", Params{})
	add("n_half", curve.MeasuredNHalf(points), "B", Params{})
	for i, p := range curve {
		params := Params{"piece": i, "from_bytes": int(p.From), "to_bytes": int(p.To)}
		add("alpha", p.Alpha, "s", params)
		add("beta", p.Beta, "s/B", params)
		add("n_half", p.NHalf(), "B", params)
	}
	return results
}

func (x Result) ofPiece() bool { return x.Params.has("piece") && x.Params.has("from_bytes") }

// fitOf is the inverse of Fitted.
func fitOf(results []Result) model.Curve {
	var curve model.Curve
	for _, piece := range groups(filter(results, Result.ofPiece), func(x Result) string { return x.Params.String() }) {
		if alpha, beta := withMetric(piece, "alpha"), withMetric(piece, "beta"); alpha != nil && beta != nil {
			p := piece[0].Params
			curve = append(curve, model.Piece{From: float64(p["from_bytes"]), To: float64(p["to_bytes"]), Alpha: alpha[0].Value, Beta: beta[0].Value})
		}
	}
	return curve
}

// scatter says how far the times lie off a piece, at worst.
func scatter(p model.Piece, times []Result) string {
	var worst float64
	for _, t := range times {
		if n := float64(t.Params["bytes"]); p.From <= n && n <= p.To && t.Value > 0 {
			worst = max(worst, math.Abs(p.Time(n)/t.Value-1))
		}
	}
	return fmt.Sprintf("±%.0f%%", 100*worst)
}

func fitTable(curve model.Curve, times []Result) page.Table {
	t := page.Table{
		Title:  "Fit of time = alpha + beta*size",
		Header: []string{"from", "to", "alpha", "beta", "1/beta", "n_half", "scatter"},
		Folded: true,
	}
	for _, p := range curve {
		t.Rows = append(t.Rows, []string{
			page.Size(int(p.From)), page.Size(int(p.To)), page.Quantity(p.Alpha, "s"), page.Quantity(p.Beta, "s/B"),
			page.Quantity(1/p.Beta, "B/s"), page.Quantity(p.NHalf(), "B"), scatter(p, times),
		})
	}
	return t
}

// fitsOf returns a dashed line for each curve of times whose source holds a fit of it.
func fitsOf(curves []curve, sources []source) []page.Series {
	var fits []page.Series
	for i, c := range curves {
		first := c.first()
		if c.param != "bytes" || first.Metric != "time" {
			continue
		}
		own := sources[slices.IndexFunc(sources, func(s source) bool { return s.name == c.source })].results
		fit := fitOf(filter(own, func(x Result) bool {
			return x.Transport == first.Transport && maps.Equal(x.Params.without("piece", "from_bytes", "to_bytes"), first.Params.without("bytes"))
		}))
		if fit == nil {
			continue
		}
		fits = append(fits, page.Series{Style: page.Dashed, Color: i + 1, Points: sampleCurve(fit)})
	}
	return fits
}

// modelPrefix marks a metric that holds a model's values for the metric after it.
const modelPrefix = "model_"

// modelsOf returns a dashed line for each curve that has a model.
func modelsOf(curves, models []curve) []page.Series {
	var lines []page.Series
	for i, c := range curves {
		for _, m := range models {
			if m.source == c.source && m.first().Metric == modelPrefix+c.first().Metric && maps.Equal(m.others, c.others) {
				line := page.Series{Style: page.Dashed, Color: i + 1}
				for _, p := range m.points() {
					line.Points = append(line.Points, page.Point{X: p.X, Y: p.Y})
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// sampleCurve samples each piece finely enough to look smooth on logarithmic axes.
func sampleCurve(fit model.Curve) []page.Point {
	const steps = 24
	var points []page.Point
	for _, p := range fit {
		from := max(p.From, 1)
		for i := range steps + 1 {
			n := from * math.Pow(p.To/from, float64(i)/steps)
			points = append(points, page.Point{X: n, Y: p.Time(n)})
		}
		points = append(points, page.Point{Y: math.NaN()})
	}
	return points
}
