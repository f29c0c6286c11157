package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

func TestMedianCoversTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{minRounds, 9, 40} {
		const trials = 2000
		covered := 0
		for range trials {
			samples := make([]float64, n)
			for i := range samples {
				samples[i] = random.ExpFloat64()
			}
			if m := median(samples); m.low <= math.Ln2 && math.Ln2 <= m.high {
				covered++
			}
		}
		if share := float64(covered) / trials; share < 0.945 || share > 0.98 {
			t.Errorf("the interval of %d samples covers the median in %.3f of trials", n, share)
		}
	}
}

// fake returns a subject that is slower by busy beside any load, and by memory more at full strength.
func fake(strength *int, busy, memory, noise float64) subject {
	random := rand.New(rand.NewPCG(3, 4))
	drift := 1.0
	return subject{"fake", programTest, func() (time.Duration, error) {
		drift *= 1.0005
		factor := drift * (1 + noise*random.Float64())
		if *strength != idle {
			factor *= 1 + busy + memory*float64(*strength)/100
		}
		return time.Duration(factor * float64(time.Second)), nil
	}}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		latency, busy, memory, noise float64
		note                         string
	}{
		{0.4, 0, 0.2, 0.01, ""},
		{0.4, 0, 0, 0.01, "the slowdown is within the noise"},
		{0.4, 0, 0.01, 0.5, "the slowdown is within the noise"},
		{0, 0, 0.2, 0.01, "the rise in latency is within the noise"},
		{0.4, 0.9, 0.1, 0.01, "its cores are not spare"},
		{0.4, -0.1, 0, 0.01, "runs faster"},
	} {
		var strength int
		subjects := []subject{fake(&strength, 0, c.latency, 0.01), fake(&strength, c.busy, c.memory, c.noise)}
		rounds, err := Options{Rounds: 30}.alternate(context.Background(), func(s int) { strength = s }, subjects)
		if err != nil {
			t.Fatal(err)
		}
		var r report.Report
		present(&r, division{}, subjects[1:], rounds[0], rounds[1:])
		ratios, notes := r.Select(programTest, "sensitivity"), strings.Join(r.Notes, " ")
		if c.note != "" {
			if ratios != nil || !strings.Contains(notes, c.note) {
				t.Errorf("%+v: ratios %v, and notes %q", c, ratios, notes)
			}
			continue
		}
		for metric, want := range map[string]float64{"access_delay": c.latency, "algorithm_delay": c.memory, "sensitivity": c.memory / c.latency} {
			low, high := r.Select(programTest, metric+"_low")[0].Value, r.Select(programTest, metric+"_high")[0].Value
			if got := r.Select(programTest, metric)[0].Value; math.Abs(got-want) > 0.02 || low > got || got > high || notes != "" {
				t.Errorf("%s is %v, from %v to %v, with notes %q; want %v", metric, got, low, high, notes, want)
			}
		}
	}
}

func TestDivide(t *testing.T) {
	cores := [][]int{{0, 4}, {1, 5}, {2, 6}, {3, 7}}
	for _, c := range []struct {
		cores         [][]int
		quota, wanted int
		want          division
	}{
		{cores, 8, 1, division{[]int{0, 4}, []int{1, 2, 3}, 4}},
		{cores, 3, 2, division{[]int{0, 4, 1, 5}, []int{2}, 3}},
		{cores[:2], 4, 3, division{[]int{0, 4, 1, 5}, nil, 2}},
		{cores[:1], 2, 1, division{[]int{0, 4}, nil, 1}},
	} {
		if diff := cmp.Diff(c.want, divide(c.cores, c.quota, c.wanted), cmp.AllowUnexported(division{})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLoops(t *testing.T) {
	const rows, cols = 3 * blockRows, 5
	a, x, want := filled(rows*cols), filled(cols), filled(rows)
	for i, v := range a {
		want[i%rows] += v * x[i/rows]
	}
	for _, product := range []func(y, a, x []float64){streamingProduct, blockedProduct} {
		y := filled(rows)
		if product(y, a, x); !slices.Equal(y, want) {
			t.Errorf("the product starts %v, want %v", y[:3], want[:3])
		}
	}

	a = slices.Repeat([]float64{2}, 3*rowWords)
	totals := make([]float64, 3)
	sumRows(totals, a)
	sumColumns(totals, a)
	if want := slices.Repeat([]float64{2*rowWords + 2*rowWords/lineWords}, 3); !slices.Equal(totals, want) {
		t.Errorf("the sums are %v, want %v", totals, want)
	}
}

func TestBuiltInKernelsRun(t *testing.T) {
	if race.Enabled {
		t.Skip("too slow under the race detector")
	}
	if err := mpi.Run(1, func(self *mpi.Comm) error {
		subjects, err := prepare(self, BuiltIns().Names())
		if len(subjects) != len(BuiltIns()) {
			t.Errorf("%d of %d kernels are prepared", len(subjects), len(BuiltIns()))
		}
		return errors.Join(err, new(Options).warmUp(subjects))
	}); err != nil {
		t.Error(err)
	}
}
