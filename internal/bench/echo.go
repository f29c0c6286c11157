package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/model"
	"github.com/parley-mpi/parley/mpi"
)

const (
	echoTime, quickEchoTime = 3 * time.Second, 300 * time.Millisecond

	// busyRatio is more than the distance between cores can do to the time of an empty message.
	busyRatio = 8

	// megabyte is the size at which Dongarra and Dunigan quote bandwidth.
	megabyte = 1_000_000

	// The limits of the largest message.
	minEchoSize, maxEchoSize = 8, 1 << 30
)

func init() {
	register("echo", test{
		summary: "latency and bandwidth between ranks 0 and 1",
		size:    "the largest message, such as 4096, 1MB or 64MiB (default 16MiB)",
		group:   communication, minRanks: 2, pair: true, standard: echoTime,
		prepare: prepareEcho,
	})
}

func prepareEcho(config Config, _ int) (measurement, error) {
	size, err := humanize.ParseBytes(cmp.Or(config.Size, "16MiB"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("--size is %q: want bytes, such as 4096, 1MB or 64MiB", config.Size)
	case size < minEchoSize || size > maxEchoSize:
		return nil, fmt.Errorf("the size is %d bytes: want %d bytes to %d GiB", size, minEchoSize, maxEchoSize>>30)
	}
	return func(world *mpi.Comm, r *report.Report) error { return echo(world, int(size), config, r) }, nil
}

// echo is the test of Dongarra and Dunigan, "Message-Passing Performance of Various Computers":
// rank 1 sends back whatever it receives, and rank 0 times the round trips.
func echo(world *mpi.Comm, largest int, config Config, r *report.Report) error {
	if near, err := shareMemory(world); err != nil {
		return err
	} else if near && r.Network != nil {
		r.Notef("Ranks 0 and 1 share a host, so the echo does not cross the network. For that, run one rank on each host.")
	}
	switch world.Rank() {
	case client:
		link := rankLink{world}
		if err := measureEcho(link, newClock(systemTime()), largest, config, r); err != nil {
			return err
		}
		return link.close()
	case server:
		return serve(world, largest)
	}
	return nil
}

func measureEcho(link link, clock clock, largest int, config Config, r *report.Report) error {
	duration := echoTime
	if config.Quick {
		duration = quickEchoTime
	}
	s := sweep{link: link, clock: clock, progress: config.Progress}
	all, err := s.run(echoSizes(largest), duration)
	if err != nil {
		return err
	}

	times := make([]report.Result, len(all))
	points := make([]model.Point, len(all))
	for i, t := range all {
		times[i] = t.oneWay()
		points[i] = model.Point{Size: float64(t.size), Time: times[i].Value}
	}
	curve, err := model.Fit(points)
	if err != nil && !errors.Is(err, model.ErrFlat) {
		return err
	}

	r.Results = append(r.Results, echoResult("latency", times[0].Min, "s", report.Params{}))
	r.Results = slices.Concat(r.Results, headlines(curve), measuredRates(points), times, pieces(curve))
	r.Results = append(r.Results, echoResult("clock_cost", clock.cost.Seconds(), "s", report.Params{}))
	if group := all[0].group; group > 1 {
		r.Notef("The clock moves in steps of %v, so a sample is the mean of up to %d round trips.", clock.step, group)
	} else {
		r.Notef("Each round trip includes one reading of the clock (%v), which is not subtracted.", clock.cost)
	}
	if ratio := times[0].Value / times[0].Min; ratio > busyRatio {
		r.Notef("Empty messages took %.0f times as long as the fastest one; other work may have had the cores.", ratio)
	}
	if doubt := doubtFit(curve, points[len(points)-1]); doubt != "" {
		r.Notef("%s; try a larger --size.", doubt)
	}
	return nil
}

// doubtFit says why the sizes may have been too small to show the asymptotic bandwidth, if they may.
func doubtFit(curve model.Curve, largest model.Point) string {
	const slack = 1.15
	switch {
	case curve == nil:
		return "Time does not grow over these sizes, so there is no fit"
	case curve[len(curve)-1].NHalf() > largest.Size:
		return "The sizes reach less than half the bandwidth, which is a long extrapolation"
	case largest.Time > slack*curve[len(curve)-1].Time(largest.Size):
		return "The rate is still falling at the largest size, as when messages outgrow a cache"
	}
	return ""
}

// echoSizes returns, in order, 0, largest, and between them the powers of two and a megabyte.
// Past 2 MiB, where caches give out, it adds the midpoints, so that the last piece of the fit
// can lie wholly beyond them.
func echoSizes(largest int) []int {
	sizes := []int{0, megabyte, largest}
	for n := 1; n < largest; n *= 2 {
		sizes = append(sizes, n)
		if n >= 2<<20 {
			sizes = append(sizes, n+n/2)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(slices.DeleteFunc(sizes, func(n int) bool { return n > largest }))
}

// oneWay summarizes half the time of the round trips.
//
// Its value is the mean of the middle half of the samples. Like the median, that ignores
// interruptions. Unlike the median, it does not leap when a machine that alternates between two
// speeds spends a little more of its time at one of them.
func (t series) oneWay() report.Result {
	seconds := make([]float64, len(t.samples))
	for i, sample := range t.samples {
		seconds[i] = sample.Seconds() / float64(2*t.group)
	}
	slices.Sort(seconds)
	quarter := len(seconds) / 4
	result := echoResult("time", stat.Mean(seconds[quarter:len(seconds)-quarter], nil), "s", report.Params{"bytes": t.size})
	result.Spread = report.Spread{
		Min:     seconds[0],
		Median:  stat.Quantile(0.5, stat.Empirical, seconds, nil),
		P99:     stat.Quantile(0.99, stat.Empirical, seconds, nil),
		Samples: len(seconds),
	}
	return result
}

func headlines(curve model.Curve) []report.Result {
	if curve == nil {
		return nil
	}
	return []report.Result{
		echoResult("bandwidth", curve.Rate(), "B/s", report.Params{}),
		echoResult("n_half", curve.NHalf(), "B", report.Params{}),
	}
}

// measuredRates returns the rates at a megabyte and at the fastest size.
func measuredRates(points []model.Point) []report.Result {
	rate := func(metric string, p model.Point) report.Result {
		return echoResult(metric, p.Size/p.Time, "B/s", report.Params{"bytes": int(p.Size)})
	}
	var results []report.Result
	peak := points[0]
	for _, p := range points {
		if p.Size == megabyte {
			results = append(results, rate("bandwidth_1mb", p))
		}
		if p.Size/p.Time > peak.Size/peak.Time {
			peak = p
		}
	}
	return append(results, rate("bandwidth_peak", peak))
}

func pieces(curve model.Curve) []report.Result {
	var results []report.Result
	for i, p := range curve {
		params := report.Params{"piece": i, "from_bytes": int(p.From), "to_bytes": int(p.To)}
		results = append(results,
			echoResult("alpha", p.Alpha, "s", params),
			echoResult("beta", p.Beta, "s/B", params),
			echoResult("n_half", p.NHalf(), "B", params))
	}
	return results
}

func echoResult(metric string, value float64, unit string, params report.Params) report.Result {
	return report.Result{Test: "echo", Params: params, Metric: metric, Value: value, Unit: unit}
}
