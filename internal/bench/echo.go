package bench

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/model"
	"github.com/parley-mpi/parley/mpi"
)

const (
	echoTime, quickEchoTime = 3 * time.Second, 300 * time.Millisecond

	// usualEchoSize lies well beyond most caches. Within them the rate depends on where the
	// two cores are, and says nothing of the asymptote.
	usualEchoSize = 64 << 20

	// busyRatio is more than the distance between cores can do to the time of an empty message.
	busyRatio = 8

	// megabyte is the size at which Dongarra and Dunigan quote bandwidth.
	megabyte = 1_000_000

	// Unless a size is asked for, the sizes end before one whose round trip would take this long.
	longestTrip, quickLongestTrip = 200 * time.Millisecond, 30 * time.Millisecond

	// echoParts is how many parts of the run are fitted alone, to give the fit's figures a spread.
	echoParts = 8
)

func init() {
	register("echo", test{
		group: communication, minRanks: 2, uses: 2, standard: echoTime,
		summary: "latency and bandwidth between ranks 0 and 1",
		size:    "the largest message, such as 4096, 1MB or 1GiB (default 64MiB)",
		prepare: prepareEcho,
	})
}

func prepareEcho(config Config, _ int) (measurement, error) {
	usual := usualEchoSize
	if config.Simulated { // where there are no caches to outgrow
		usual = 2 << 20
	}
	size, err := config.bytes(usual, minMessage, maxMessage)
	return config.holding(2, size, func(world *mpi.Comm, r *report.Report) error {
		room, err := hostmem.Survey(world)
		if err != nil {
			return err
		}
		largest := size
		// Each of the two ranks holds two copies, and they leave half the memory free.
		for config.Size == "" && largest > 1<<20 && 8*largest > room.Here {
			largest /= 2
		}
		if largest, err = mpi.AllreduceValue(world, largest, mpi.Min); err != nil {
			return err
		}
		return echo(world, largest, config, r)
	}), err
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
		if err := measureEcho(link, clockOf(world), largest, config, r); err != nil {
			return err
		}
		return link.close()
	case server:
		return serve(world, largest)
	}
	return nil
}

func measureEcho(link link, clock clock, largest int, config Config, r *report.Report) error {
	s := sweep{link: link, clock: clock, progress: config.Progress, longestTrip: longestTrip}
	duration := echoTime
	if config.Quick {
		duration, s.longestTrip = quickEchoTime, quickLongestTrip
	}
	if config.Size != "" || config.Simulated {
		s.longestTrip = math.MaxInt64
	}
	if config.Simulated { // the fewest passes will do
		duration = 1
	}
	all, err := s.run(echoSizes(largest), duration)
	if err != nil {
		return err
	}
	times := mapped(all, series.oneWay)
	points := echoPoints(all, times, 0, 1)
	curve, err := fitEcho(points)
	if err != nil {
		return err
	}

	results := func(params report.Params) row { return row{report: r, test: "echo", params: params} }
	latency := slices.Min(times[0])
	results(report.Params{}).addValue("latency", latency, times[0], "s")
	if curve != nil {
		figures, err := fitFigures(curve, all, times)
		if err != nil {
			return err
		}
		r.Results = append(r.Results, figures...)
	}
	peak := slices.MaxFunc(points, func(a, b model.Point) int { return cmp.Compare(a.Size/a.Time, b.Size/b.Time) })
	for i, p := range points {
		sized := results(report.Params{"bytes": all[i].size})
		if p.Size == megabyte {
			sized.addRate("bandwidth_1mb", p.Size, times[i], "B/s")
		}
		if p == peak {
			sized.addRate("bandwidth_peak", p.Size, times[i], "B/s")
		}
		sized.add("time", times[i], "s")
	}
	if doubt := doubtFit(curve, points[len(points)-1]); doubt != "" {
		defer r.Notef("%s; try parley bench echo with a larger --size.", doubt)
	}
	if config.Simulated {
		return nil
	}
	results(report.Params{}).addValue("clock_cost", slices.Min(clock.costs), clock.costs, "s")

	if group := all[0].group; group > 1 {
		r.Notef("The clock moves in steps of %v, so a sample is the mean of up to %d round trips.", clock.step, group)
	} else {
		r.Notef("Each round trip of the echo includes one reading of the clock (%.0f ns), which is not subtracted.", 1e9*slices.Min(clock.costs))
	}
	if ratio := points[0].Time / latency; ratio > busyRatio {
		r.Notef("Empty messages took %.0f times as long as the fastest one; other work may have had the cores.", ratio)
	}
	if all[len(all)-1].size < largest {
		r.Notef(stoppedNote, "echo")
	}
	return nil
}

// fitEcho returns nil if the times do not grow. If the rate falls at the end, too briefly for a
// rugged curve to get a break there, the last sizes still get a piece: it gives the bandwidth.
func fitEcho(points []model.Point) (model.Curve, error) {
	const tail = 3
	curve, err := model.Fit(points)
	if errors.Is(err, model.ErrFlat) {
		return nil, nil
	}
	last := len(points) - 1
	if err != nil || len(points) < 2*tail || !fallsBehind(curve, points[last]) {
		return curve, err
	}
	head, err := model.Fit(points[:len(points)-tail])
	if err != nil { // those are flat
		return curve, nil
	}
	return append(head, model.Piece{From: points[len(points)-tail].Size, To: points[last].Size}).Refit(points)
}

// fallsBehind reports whether the largest size is markedly slower than the curve's last piece.
func fallsBehind(curve model.Curve, largest model.Point) bool {
	const slack = 1.15
	return largest.Time > slack*curve[len(curve)-1].Time(largest.Size)
}

// echoPoints returns the typical time of each size, in one of so many parts of the run.
func echoPoints(all []series, times [][]float64, part, parts int) []model.Point {
	points := make([]model.Point, len(all))
	for i, t := range times {
		points[i] = model.Point{Size: float64(all[i].size), Time: typical(t[part*len(t)/parts : (part+1)*len(t)/parts])}
	}
	return points
}

// fitFigures returns the figures of the curve. Those of parts of the run, each fitted with the same
// breaks, give their spread.
func fitFigures(curve model.Curve, all []series, times [][]float64) ([]report.Result, error) {
	parts := make([][]report.Result, min(echoParts, len(all[0].samples)/all[0].burst))
	for i := range parts {
		points := echoPoints(all, times, i, len(parts))
		own, err := curve.Refit(points)
		if err != nil {
			return nil, err
		}
		parts[i] = report.Fitted("echo", own, points)
	}
	figures := report.Fitted("echo", curve, echoPoints(all, times, 0, 1))
	for i := range figures {
		figures[i].Spread = report.SpreadOf(mapped(parts, func(part []report.Result) float64 { return part[i].Value }))
	}
	return figures, nil
}

// doubtFit says why the sizes may have been too small to show the asymptotic bandwidth, if they may.
func doubtFit(curve model.Curve, largest model.Point) string {
	switch {
	case curve == nil:
		return "Time does not grow over these sizes, so there is no fit"
	case curve[len(curve)-1].NHalf() > largest.Size:
		return "The sizes reach less than half the bandwidth, which is a long extrapolation"
	case fallsBehind(curve, largest):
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

// oneWay returns half the seconds of each round trip.
func (t series) oneWay() []float64 {
	return mapped(t.samples, func(sample time.Duration) float64 { return sample.Seconds() / float64(2*t.group) })
}
