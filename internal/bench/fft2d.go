package bench

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/mpi"
)

const (
	fftTime, quickFFTTime = time.Second, 100 * time.Millisecond
	fftSamples            = 50

	// maxFFTError is far above rounding, and far below the effect of one wrong element.
	maxFFTError = 1e-11
)

func init() {
	register("fft2d", test{
		group:   application,
		summary: "a complex 2-D Fourier transform, forward, across all ranks",
		size:    "rows and columns, such as 128x256 (default 512x1024)",
		prepare: prepareFFT,
	})
}

func prepareFFT(config Config, _ int) (measurement, error) {
	first, second, found := strings.Cut(strings.ToLower(cmp.Or(config.Size, "512x1024")), "x")
	if !found {
		second = first
	}
	rows, rowsErr := strconv.ParseInt(strings.TrimSpace(first), 10, 32)
	cols, colsErr := strconv.ParseInt(strings.TrimSpace(second), 10, 32)
	if rowsErr != nil || colsErr != nil || rows < 1 || cols < 1 {
		return nil, fmt.Errorf("--size is %q: want rows and columns from 1 to 2^31-1, such as 512x1024", config.Size)
	}
	return func(world *mpi.Comm, r *report.Report) error {
		return (&fftTest{world: world, rows: int(rows), cols: int(cols)}).run(config, r)
	}, nil
}

// An fftTest times the transform of a random matrix, out of place and in natural order.
type fftTest struct {
	world      *mpi.Comm
	rows, cols int
	start, end int // the caller's rows
	plan       *fft.Plan2D
	x, y       []complex128
}

func (f *fftTest) run(config Config, r *report.Report) (err error) {
	f.start, f.end = fft.Block(f.world, f.rows)
	if err := f.checkMemory(); err != nil {
		return err
	}
	if f.plan, err = fft.NewPlan2D(f.world, f.rows, f.cols, fft.Natural); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(f.start), 0))
	f.x, f.y = make([]complex128, (f.end-f.start)*f.cols), make([]complex128, (f.end-f.start)*f.cols)
	for i := range f.x {
		f.x[i] = complex(random.NormFloat64(), random.NormFloat64())
	}
	times, err := f.sample(config)
	if err != nil {
		return err
	}
	worst, err := f.check()
	if err != nil {
		return err
	}

	slices.Sort(times)
	median, n := stat.Quantile(0.5, stat.Empirical, times, nil), float64(f.rows*f.cols)
	result := func(metric string, value float64, unit string) report.Result {
		return report.Result{Test: "fft2d", Params: report.Params{"rows": f.rows, "cols": f.cols}, Metric: metric, Value: value, Unit: unit}
	}
	t := result("time", median, "s")
	t.Spread = report.Spread{Min: times[0], Median: median, Samples: len(times)}
	if f.world.Rank() == 0 {
		r.Results = append(r.Results, t, result("rate", 5*n*math.Log2(n)/median, "flop/s"), result("error", worst, ""))
	}
	return f.plan.Free()
}

// sample returns the slowest rank's seconds for a transform, in each of several batches.
func (f *fftTest) sample(config Config) ([]float64, error) {
	duration := fftTime.Seconds()
	if config.Quick {
		duration = quickFFTTime.Seconds()
	}
	// The first transform touches new memory.
	if err := f.plan.Forward(f.y, f.x); err != nil {
		return nil, err
	}
	var times []float64
	for repeats, spent := 1, 0.0; len(times) < 3 || spent < duration; {
		start := time.Now()
		for range repeats {
			if err := f.plan.Forward(f.y, f.x); err != nil {
				return nil, err
			}
		}
		seconds, err := mpi.AllreduceValue(f.world, time.Since(start).Seconds(), mpi.Max)
		if err != nil {
			return nil, err
		}
		if seconds < duration/fftSamples/2 {
			repeats *= 2
			continue
		}
		times, spent = append(times, seconds/float64(repeats)), spent+seconds
		if f.world.Rank() == 0 {
			config.Progress(min(1, spent/duration))
		}
	}
	return times, nil
}

// check compares a few elements of y with the definition, and then all of its
// inverse with x. It returns the worst relative error, and spoils y.
func (f *fftTest) check() (float64, error) {
	n := float64(f.rows * f.cols)
	random := rand.New(rand.NewPCG(1, 1))
	differences := make([]complex128, 4)
	for i := range differences {
		differences[i] = f.difference(random.IntN(f.rows), random.IntN(f.cols))
	}
	if err := mpi.Allreduce(f.world, differences, differences, mpi.Sum); err != nil {
		return 0, err
	}
	if err := f.plan.Inverse(f.y, f.y); err != nil {
		return 0, err
	}
	// The elements of x are about 1, and those of its transform about the root of n.
	own := max(cmplxs.Norm(differences, math.Inf(1))/math.Sqrt(n), cmplxs.Distance(f.y, f.x, math.Inf(1)))
	if cmplxs.HasNaN(f.y) {
		own = math.NaN()
	}
	worst, err := mpi.AllreduceValue(f.world, own, mpi.Max)
	if err == nil && !(worst < maxFFTError) {
		err = fmt.Errorf("the transform is wrong: its relative error is %.2g", worst)
	}
	return worst, err
}

// difference returns the caller's share of the error in element (k, l) of y.
func (f *fftTest) difference(k, l int) (sum complex128) {
	root := func(k, n int) complex128 { return cmplx.Rect(1, -2*math.Pi*float64(k%n)/float64(n)) }
	along := make([]complex128, f.cols)
	for j := range along {
		along[j] = cmplx.Conj(root(j*l, f.cols)) // Dot conjugates it back
	}
	for i := f.start; i < f.end; i++ {
		sum += cmplxs.Dot(along, f.x[(i-f.start)*f.cols:][:f.cols]) * root(i*k, f.rows)
	}
	if f.start <= k && k < f.end {
		sum -= f.y[(k-f.start)*f.cols+l]
	}
	return sum
}

// checkMemory refuses a size for which the caller's host has no room.
func (f *fftTest) checkMemory() error {
	host, err := f.world.SplitType(mpi.CommTypeShared, 0)
	if err != nil {
		return err
	}
	// The source, the result, and up to two copies in the plan.
	need, err := mpi.AllreduceValue(host, 4*16*float64((f.end-f.start)*f.cols), mpi.Sum)
	if have := float64(shm.HostMemory()); err == nil && have > 0 && need > have {
		err = fmt.Errorf("%dx%d needs %.3g GB on a host that has %.3g GB", f.rows, f.cols, need/1e9, have/1e9)
	}
	return cmp.Or(err, host.Free())
}
