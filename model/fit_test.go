package model_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley-mpi/parley/model"
)

// sample times sizes from 0 to 16 MiB, with Gaussian noise of the given relative size.
func sample(time func(n float64) float64, noise float64, seed uint64) []model.Point {
	random := rand.New(rand.NewPCG(seed, 0))
	var points []model.Point
	for n := 0.0; n <= 16<<20; n = max(1, 2*n) {
		points = append(points, model.Point{Size: n, Time: time(n) * (1 + noise*random.NormFloat64())})
	}
	return points
}

func line(n float64) float64 { return 35e-6 + n/35e6 }

// ipsc860 is the Intel iPSC/860, which changes protocol above 100 bytes.
func ipsc860(n float64) float64 {
	if n <= 100 {
		return 74e-6 + 0.35e-6*n
	}
	return 175e-6 + 0.36e-6*n
}

func mustFit(t *testing.T, points []model.Point) model.Curve {
	t.Helper()
	curve, err := model.Fit(points)
	if err != nil {
		t.Fatal(err)
	}
	return curve
}

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s = %g, want %g within %g%%", name, got, want, 100*tolerance)
	}
}

func ExampleFit() {
	curve, err := model.Fit(sample(ipsc860, 0, 0))
	if err != nil {
		panic(err)
	}
	for _, p := range curve {
		fmt.Printf("%.0f to %.0f bytes: %.0f µs + %.2f µs/byte\n", p.From, p.To, p.Alpha*1e6, p.Beta*1e6)
	}
	fmt.Printf("%.2f MB/s, half of it at %.0f bytes\n", curve.Rate()/1e6, curve.NHalf())
	// Output:
	// 0 to 64 bytes: 74 µs + 0.35 µs/byte
	// 128 to 16777216 bytes: 175 µs + 0.36 µs/byte
	// 2.78 MB/s, half of it at 486 bytes
}

func TestNoisyLineIsOnePiece(t *testing.T) {
	for _, noise := range []float64{0, 0.01, 0.05, 0.1} {
		for seed := range uint64(100) {
			curve := mustFit(t, sample(line, noise, seed))
			if len(curve) != 1 {
				t.Fatalf("noise %g, seed %d: got %v, want one piece", noise, seed, curve)
			}
			near(t, "alpha", curve[0].Alpha, 35e-6, 1e-9+1.5*noise)
			near(t, "rate", curve.Rate(), 35e6, 1e-9+1.5*noise)
			near(t, "n_half", curve.NHalf(), 35*35, 1e-9+2*noise)
		}
	}
}

func TestNoisyIPSC860IsTwoPieces(t *testing.T) {
	for seed := range uint64(100) {
		curve := mustFit(t, sample(ipsc860, 0.02, seed))
		if len(curve) != 2 || curve[0].To != 64 || curve[1].From != 128 {
			t.Fatalf("seed %d: got %v, want a break between 64 and 128", seed, curve)
		}
		near(t, "short alpha", curve[0].Alpha, 74e-6, 0.04)
		near(t, "short beta", curve[0].Beta, 0.35e-6, 0.3) // 64 bytes add only 30% to the time
		near(t, "long alpha", curve[1].Alpha, 175e-6, 0.06)
		near(t, "long beta", curve[1].Beta, 0.36e-6, 0.03)
	}
}

func TestFallingOutOfCache(t *testing.T) {
	// The first 2 MiB move at 40 GB/s and the rest at 8, so the tail's intercept is negative.
	curve := mustFit(t, sample(func(n float64) float64 {
		return 200e-9 + min(n, 2<<20)/40e9 + max(0, n-2<<20)/8e9
	}, 0, 0))
	if last := curve[len(curve)-1]; last.Alpha != 0 {
		t.Errorf("last piece is %v, want it through the origin", last)
	}
	near(t, "rate", curve.Rate(), 10.5e9, 0.1) // 4 MiB move at 13 GB/s, and 16 MiB at 9
	n := curve.NHalf()
	near(t, "rate at n_half", n/(200e-9+n/40e9), curve.Rate()/2, 0.01)
}

func TestLevelPieceBorrowsItsSlope(t *testing.T) {
	curve := mustFit(t, sample(func(n float64) float64 {
		if n <= 32 {
			return 100e-9 - n*1e-11
		}
		return 300e-9 + n/20e9
	}, 0, 0))
	if len(curve) != 2 || curve[0].To != 32 {
		t.Fatalf("got %v, want a break after 32", curve)
	}
	near(t, "alpha", curve[0].Alpha, 100e-9, 0.01)
	near(t, "beta", curve[0].Beta, 1/20e9, 0.01)
}

func TestNHalfAtAJump(t *testing.T) {
	curve := model.Curve{{From: 0, To: 512, Alpha: 100, Beta: 5}, {From: 1024, To: 4096, Alpha: 100, Beta: 1}}
	near(t, "n_half, where the faster piece starts,", curve.NHalf(), 1024, 1e-9)
}

func ExampleCurve_MeasuredNHalf() {
	// Up to 1 MiB the rate levels off just below, or just above, half of what it is afterwards.
	for _, plateau := range []float64{2.04, 1.96} {
		points := sample(func(n float64) float64 {
			if n <= 1<<20 {
				return 200 + plateau*n
			}
			return n
		}, 0, 0)
		curve, _ := model.Fit(points)
		fmt.Printf("crossing at %.0f, and on the whole at %.0f\n", curve.NHalf(), curve.MeasuredNHalf(points))
	}
	// Output:
	// crossing at 2097152, and on the whole at 26870
	// crossing at 5000, and on the whole at 19170
}

func TestMeasuredNHalfOfALine(t *testing.T) {
	points := sample(line, 0, 0)
	for _, some := range [][]model.Point{points, points[:12], points[:8], points[14:]} {
		near(t, "n_half", mustFit(t, some).MeasuredNHalf(some), 35*35, 1e-6)
	}
}

func ExampleCurve_Refit() {
	curve, _ := model.Fit(sample(ipsc860, 0, 0))
	slower, _ := curve.Refit(sample(func(n float64) float64 { return ipsc860(n) + 10e-6 }, 0, 0))
	fmt.Printf("%.0f µs and %.0f µs\n", slower[0].Alpha*1e6, slower[1].Alpha*1e6)
	_, err := curve.Refit(sample(ipsc860, 0, 0)[:9])
	fmt.Println(err)
	// Output:
	// 84 µs and 185 µs
	// model: 1 points from size 128 to 1.6777216e+07; a piece takes 3
}

func TestOrderDoesNotMatter(t *testing.T) {
	points := sample(ipsc860, 0.02, 1)
	want := mustFit(t, points)
	slices.Reverse(points)
	if got := mustFit(t, points); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if points[0].Size == 0 {
		t.Error("Fit sorted its argument")
	}
}

func TestBadPoints(t *testing.T) {
	with := func(size, time float64) []model.Point {
		return append(sample(line, 0, 0), model.Point{Size: size, Time: time})
	}
	for want, points := range map[string][]model.Point{
		"0 points":            nil,
		"513 points":          make([]model.Point, 513),
		"size -1 ":            with(-1, 1),
		"size NaN ":           with(math.NaN(), 1),
		"time 0 at size 3":    with(3, 0),
		"time +Inf at size 3": with(3, math.Inf(1)),
		"size 8 occurs twice": with(8, 1),
		"does not grow":       sample(func(float64) float64 { return 1 }, 0, 0),
	} {
		if _, err := model.Fit(points); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestFiguresAreAlwaysUsable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var points []model.Point
		for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(0, 1<<30), 3, 30, rapid.ID).Draw(t, "sizes") {
			points = append(points, model.Point{Size: float64(n), Time: rapid.Float64Range(1e-12, 1e3).Draw(t, "time")})
		}
		curve, err := model.Fit(points)
		if errors.Is(err, model.ErrFlat) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(points, func(a, b model.Point) int { return int(a.Size - b.Size) })
		figures := []float64{curve.Rate(), curve.NHalf(), curve.MeasuredNHalf(points)}
		for _, p := range curve {
			figures = append(figures, p.Alpha, p.Beta, 1/p.Beta, p.NHalf())
		}
		for _, x := range figures {
			if !(x >= 0) || math.IsInf(x, 0) {
				t.Fatalf("curve %v has the figure %g", curve, x)
			}
		}
	})
}
