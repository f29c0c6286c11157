package report

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func example() *Report {
	piece := Params{"piece": 0, "from_bytes": 0, "to_bytes": 1 << 20}
	return &Report{
		Format:    Format,
		Machine:   Machine{Host: "node1", CPU: "POWER2", Cores: 1, OS: "aix", Arch: "ppc"},
		Transport: "shared memory",
		Ranks:     2,
		Notes:     []string{"2 ranks outnumber the cores."},
		Results: []Result{
			{"echo", Params{}, "latency", 35e-6, "s", Spread{}},
			{"echo", Params{}, "bandwidth", 35e6, "B/s", Spread{}},
			{"echo", Params{}, "n_half", 1260, "B", Spread{}},
			{"echo", Params{"bytes": 0}, "time", 36e-6, "s", Spread{35e-6, 35.5e-6, 120e-6, 100}},
			{"echo", Params{"bytes": 1 << 20}, "time", 0.03, "s", Spread{0.029, 0.03, 1.5, 10}},
			{"echo", piece, "alpha", 36e-6, "s", Spread{}},
			{"echo", piece, "beta", 1 / 35e6, "s/B", Spread{}},
			{"echo", piece, "n_half", 1260, "B", Spread{}},
		},
	}
}

func TestTables(t *testing.T) {
	const want = `node1: POWER2 aix/ppc, 1 core

Echo between ranks 0 and 1, one way
    size      time   minimum    median   99th pct        rate
     0 B   36.0 µs   35.0 µs   35.5 µs     120 µs           -
   1 MiB   30.0 ms   29.0 ms   30.0 ms     1.50 s   35.0 MB/s

Fit of time = alpha + beta*size
   from      to     alpha        beta      1/beta    n_half
    0 B   1 MiB   36.0 µs   28.6 ns/B   35.0 MB/s   1.26 kB

2 ranks over shared memory
   latency     35.0 µs     half the shortest round trip of 0 bytes
   bandwidth   35.0 MB/s   asymptotic: 1/beta of the last piece
   n_half      1.26 kB     the size that reaches half that bandwidth

Note: 2 ranks outnumber the cores.
`
	var got strings.Builder
	if err := example().writeTables(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestQuantity(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0 s", 1: "1.00 s", 1e-6: "1.00 µs", 1e-8: "10.0 ns", 1e-7: "100 ns",
		999.4e-9: "999 ns", 999.6e-9: "1.00 µs", 9.996e-3: "10.0 ms", 1e3: "1.00 ks", 1e9: "1.00 Gs",
	} {
		if got := quantity(x, "s"); got != want {
			t.Errorf("quantity(%g) = %q, want %q", x, got, want)
		}
	}
}

func TestJSONShape(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	if err := example().save(path); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	type object = map[string]any
	var got struct {
		Format  int
		Results []object
	}
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	want := []object{
		{"test": "echo", "params": object{}, "metric": "n_half", "value": 1260.0, "unit": "B"},
		{
			"test": "echo", "params": object{"bytes": 0.0}, "metric": "time", "value": 36e-6, "unit": "s",
			"min": 35e-6, "median": 35.5e-6, "p99": 120e-6, "samples": 100.0,
		},
	}
	if diff := cmp.Diff(want, got.Results[2:4]); diff != "" || got.Format != 1 {
		t.Errorf("format %d; results (-want +got):\n%s", got.Format, diff)
	}
}

func TestOldFileSurvives(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "results.json")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := canSave(path); err != nil {
		t.Error(err)
	}
	broken := example()
	broken.Results[1].Value = math.Inf(1)
	if err := broken.save(path); err == nil {
		t.Error("saved an infinite figure")
	}
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if string(text) != "old" || len(files) != 1 {
		t.Errorf("the file holds %q and the directory %v; want both unchanged", text, files)
	}
}

func TestCanSaveRefuses(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, filepath.Join(dir, "missing", "results.json")} {
		if err := canSave(path); err == nil {
			t.Errorf("canSave(%q) = nil, want an error", path)
		}
	}
}
