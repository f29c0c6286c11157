package bench

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// quickReport runs one test, and checks its progress and that its figures can be saved.
func quickReport(t *testing.T, ranks int, name, size string) (r *report.Report) {
	t.Helper()
	var progress []float64
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
		got, err := Run(world, Config{Tests: []string{name}, Size: size, Quick: true, Progress: func(done float64) { progress = append(progress, done) }})
		if err != nil {
			t.Fatal(err)
		}
		if world.Rank() == 0 {
			r = got
		}
	})
	if r == nil {
		t.FailNow()
	}
	if _, err := json.Marshal(r); err != nil || !slices.IsSorted(progress) || !slices.Contains(progress, 1) {
		t.Errorf("%s: the progress was %v, and saving gave %v", name, progress, err)
	}
	return r
}

func TestComputationGivesItsFiguresWithSpreads(t *testing.T) {
	const timing = "time rate comm_ratio"
	for _, test := range []struct{ name, size, metrics, note string }{
		{"flux", "5", timing, "starts with"},
		{"substitution", "5", timing, "starts with"},
		{"gauss", " 20 ", timing, "starts with"},
		{"lu", "50", timing, "starts with"},
		{"fft1d", "5x16", timing, "starts with"},
		{"fft2d", "2X17", timing, "starts with"},
		{"fft2d-real", "6", timing, "starts with"},
		{"vector", "", "affine product multiply_add dot max", ""},
		{"dot", "", "time rate r_inf doubling_time n_half", ""},
		{"stream", "1000", "copy scale add triad", "STREAM's rules"},
		{"memory-latency", "100KB", "time cycles latency", "partly the cache's"},
		{"peak", "", "rate total_rate clock per_cycle", ""},
		{"linpack100", "", "time rate per_cycle", "no LINPACK 100 score"},
	} {
		r := quickReport(t, 3, test.name, test.size)
		for metric := range strings.FieldsSeq(test.metrics) {
			if got := r.Select(test.name, metric); len(got) == 0 || got[0].Samples < 3 || got[0].Value < 0 || got[0].Min > got[0].P99 {
				t.Errorf("%s %s: got %+v", test.name, metric, got)
			}
		}
		if tuned := r.Select(test.name+"-tuned", strings.Fields(test.metrics)[0]); (tuned != nil) != (test.name == "stream" || test.name == "linpack100") {
			t.Errorf("%s has the tuned figures %+v", test.name, tuned)
		}
		wantNote(t, r, test.note)
	}
}

func TestComputationRefusesBadSizes(t *testing.T) {
	for name, sizes := range map[string][]string{
		"fft2d":          {"x", "0x4", "4x-1", "2x3x4", "1MiB", "9999999999x2"},
		"fft1d":          {"32", "4x12", "4x1", "0x8"},
		"flux":           {"1", "1291", "4x4"},
		"gauss":          {"0", "1e3"},
		"linpack":        {"0", "-5", "1MB", "8000x8000", "99999999999"},
		"stream":         {"0", "much"},
		"memory-latency": {"0", "1000", "much"},
	} {
		for _, size := range sizes {
			if err := (Config{Tests: []string{name}, Size: size}).Check(1); err == nil || !strings.Contains(err.Error(), size) {
				t.Errorf("%s --size %s: got %v", name, size, err)
			}
		}
	}
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) {
		for name, size := range map[string]string{
			"fft2d": "16000000", "fft1d": "2000000000x1048576", "gauss": "2000000000", "lu": "2000000000",
			"linpack": "2000000000", "stream": "9000000000000000000", "memory-latency": "1PiB",
		} {
			if _, err := Run(world, Config{Tests: []string{name}, Size: size}); err == nil || !strings.Contains(err.Error(), " GB") {
				t.Errorf("%s --size %s: got %v", name, size, err)
			}
		}
	})
}

func TestHockneyRecoversALine(t *testing.T) {
	lengths := []int{10, 100, 1000}
	var seconds [][]float64
	for _, n := range lengths {
		seconds = append(seconds, []float64{float64(n+40) / 6e6, 1 / float64(n)}) // the second pass is nonsense
	}
	if rates, halves := hockney(lengths, seconds); len(rates) != 1 || math.Abs(rates[0]-6e6) > 1 || math.Abs(halves[0]-40) > 1e-6 {
		t.Errorf("got %v and %v", rates, halves)
	}
}

func wantLast(t *testing.T, r *report.Report, test, metric string, want float64) {
	t.Helper()
	if got := r.Select(test, metric); len(got) == 0 || !(math.Abs(got[len(got)-1].Value/want-1) < 0.02) {
		t.Errorf("%s: got %+v, want %g", metric, got, want)
	}
}

// The BECAUSE paper gives 1,400,000 for n_half on 128 nodes.
func TestDotModelOfTheIPSC860(t *testing.T) {
	var all []dotSeries
	for p := 1; p <= 128; p *= 2 {
		s := dotSeries{p: p}
		for _, each := range dotLengths {
			s.seconds = append(s.seconds, []float64{2*float64(each)/18.1e6 + 170e-6*math.Log2(float64(p))})
		}
		all = append(all, s)
	}
	var r report.Report
	reportDot(all, &r)
	wantLast(t, &r, "dot", "r_inf", 18.1e6)
	wantLast(t, &r, "dot", "doubling_time", 170e-6)
	wantLast(t, &r, "dot", "n_half", 1.4e6)
	wantLast(t, &r, "dot", "model_rate", r.Select("dot", "rate")[8*len(dotLengths)-1].Value)
	if got, want := r.Select("dot", "model_rate")[0], r.Select("dot", "r_inf")[0]; got.Spread != want.Spread {
		t.Errorf("on one rank the model has the spread %+v, and r_inf %+v", got.Spread, want.Spread)
	}
}

func TestDotLeavesItsSeriesToTheLargestJob(t *testing.T) {
	if r, err := runJob(2, Config{Tests: []string{"dot"}, Preliminary: true}); err != nil || r.Results != nil {
		t.Errorf("got %+v, error %v", r, err)
	}
}

// The papers give "of the order of 30" at 10 Mflop/s and 2.8 MB/s, and 2600 cycles for 65 µs.
func TestBalanceOfTheIPSC860(t *testing.T) {
	echo := []report.Result{
		{Test: "echo", Metric: "time", Params: report.Params{"bytes": 0}, Value: 70e-6, Spread: report.Spread{Min: 65e-6}},
		{Test: "echo", Metric: "time", Params: report.Params{"bytes": 2_800_000}, Value: 1},
	}
	var r report.Report
	reportBalance(echo, []float64{1 / 10e6}, 40e6, &r)
	wantLast(t, &r, "balance", "ratio", 28.6)
	wantLast(t, &r, "balance", "latency_cycles", 2600)
}
