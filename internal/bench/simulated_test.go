package bench

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

func runSimulated(t *testing.T, s mpi.Simulation, ranks int, config Config) (r *report.Report) {
	t.Helper()
	s.Declared = true
	if err := (mpi.Options{Simulation: s}).Run(ranks, func(world *mpi.Comm) error {
		own, err := Run(world, config)
		if world.Rank() == 0 {
			r = own
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return r
}

// The formula is equation 1 of the BECAUSE paper.
func TestSimulatedDotIsThePapers(t *testing.T) {
	const rate = 18.1e6
	rates := runSimulated(t, mpi.Simulation{Machine: "ipsc860", FlopRate: rate}, 16, Config{Tests: []string{"dot"}}).Select("dot", "rate")
	if len(rates) != 5*len(dotLengths) {
		t.Fatalf("there are %d rates", len(rates))
	}
	for _, x := range rates {
		n, p := float64(x.Params["n"]), float64(x.Params["p"])
		if want := 2 * n / (2*n/(p*rate) + 170e-6*math.Log2(p)); math.Abs(x.Value/want-1) > 0.15 {
			t.Errorf("with %v the rate is %.3g, and the paper's %.3g", x.Params, x.Value, want)
		}
	}
}

func TestSimulatedTestsRepeat(t *testing.T) {
	for name, size := range map[string]string{
		"echo": "8KiB", "exchange": "512", "streaming": "64", "get": "512", "overlap": "8KiB", "distance": "512", "collectives": "64",
		"linpack": "100", "lu": "100", "fft1d": "4x32", "fft2d": "16x16", "fft2d-real": "16x16", "flux": "6", "substitution": "6",
	} {
		run := func() *report.Report {
			return runSimulated(t, mpi.Simulation{Machine: "ethernet"}, 4, Config{Tests: []string{name}, Size: size})
		}
		first := run()
		if len(first.Results) == 0 || !reflect.DeepEqual(first, run()) {
			t.Errorf("two runs of %s differ, or have no results", name)
		}
	}
}

func TestWorkstationStudy(t *testing.T) {
	usual := studyPrograms
	defer func() { studyPrograms = usual }()
	studyPrograms = slices.Clone(usual)
	studyPrograms[0].sizes, studyPrograms[1].sizes = []int{50, 400}, []int{16}

	r := &report.Report{About: map[string]string{}}
	if err := studyWorkstations(nil, Config{Tests: []string{"workstations"}, Progress: func(float64) {}}, r); err != nil {
		t.Fatal(err)
	}
	rate := func(test, machine string, size int) float64 {
		all := r.Select(test, report.RatePerRank)
		return all[slices.IndexFunc(all, func(x report.Result) bool { return x.Transport == machine && x.Params["n"]+x.Params["sets"] == size })].Value
	}
	if gain := rate("lu-network", "ethernet ×1000", 400) / rate("lu-network", "ethernet ×100", 400); gain < 1 || gain > 1.02 {
		t.Errorf("the last factor of ten makes large LU %.3f times as fast", gain)
	}
	gain := func(n int) float64 {
		return rate("lu-network", "ethernet ×1000", n) / rate("lu-network", "ethernet", n)
	}
	if gain(400) < 1.5 || gain(50) < 2*gain(400) {
		t.Errorf("a network 1000 times as fast gains %.2f for small LU, and %.2f for large", gain(50), gain(400))
	}
	if slow, fast := rate("fft-network", "ethernet", 16), rate("fft-network", "ethernet ×100", 16); fast < 20*slow {
		t.Errorf("a network 100 times as fast takes the FFT from %.3g only to %.3g flop/s", slow, fast)
	}
	var text strings.Builder
	if err := r.Page().WriteText(&text); err != nil || !strings.Contains(text.String(), "LU of order n, faster networks: simulated") {
		t.Errorf("got %v and the page\n%s", err, &text)
	}
}
