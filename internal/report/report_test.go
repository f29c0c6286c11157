package report

import (
	"encoding/json"
	"io"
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
			{Test: "echo", Params: Params{}, Metric: "latency", Value: 35e-6, Unit: "s", Spread: Spread{35e-6, 35.5e-6, 120e-6, 100}},
			{Test: "echo", Params: Params{}, Metric: "bandwidth", Value: 35e6, Unit: "B/s"},
			{Test: "echo", Params: Params{}, Metric: "n_half", Value: 1260, Unit: "B"},
			{Test: "echo", Params: Params{"bytes": 0}, Metric: "time", Value: 36e-6, Unit: "s", Spread: Spread{35e-6, 35.5e-6, 120e-6, 100}},
			{Test: "echo", Params: Params{"bytes": 1 << 20}, Metric: "time", Value: 0.03, Unit: "s", Spread: Spread{0.029, 0.03, 1.5, 10}},
			{Test: "echo", Params: piece, Metric: "alpha", Value: 36e-6, Unit: "s"},
			{Test: "echo", Params: piece, Metric: "beta", Value: 1 / 35e6, Unit: "s/B"},
			{Test: "echo", Params: piece, Metric: "n_half", Value: 1260, Unit: "B"},
		},
	}
}

func TestTables(t *testing.T) {
	const want = `node1: POWER2 aix/ppc, 1 core

echo: 2 ranks over shared memory
Echo between ranks 0 and 1, one way
    size      time   minimum    median   99th pct        rate
     0 B   36.0 µs   35.0 µs   35.5 µs     120 µs           -
   1 MiB   30.0 ms   29.0 ms   30.0 ms     1.50 s   35.0 MB/s

Fit of time = alpha + beta*size
   from      to     alpha        beta      1/beta    n_half   scatter
    0 B   1 MiB   36.0 µs   28.6 ns/B   35.0 MB/s   1.26 kB       ±0%

   latency       35.0 µs   35.0 to 120 µs   half the shortest round trip of 0 bytes
   bandwidth   35.0 MB/s        ±0% (fit)   asymptotic: 1/beta of the last piece
   n_half        1.26 kB        ±0% (fit)   the size that reaches half that bandwidth

Notes
   - 2 ranks outnumber the cores.
   - A spread runs from the least sample to the 99th percentile.
`
	var got strings.Builder
	if err := example().Page().WriteText(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestJSONShape(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	if err := save(Files{JSON: path}, example()); err != nil {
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
	if err := (Files{JSON: path}).Check(); err != nil {
		t.Error(err)
	}
	broken := example()
	broken.Results[1].Value = math.Inf(1)
	if err := save(Files{JSON: path}, broken); err == nil {
		t.Error("saved an infinite figure")
	}
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if string(text) != "old" || len(files) != 1 {
		t.Errorf("the file holds %q and the directory %v; want both unchanged", text, files)
	}
}

func save(files Files, r *Report) error { return files.Save(io.Discard, r, r.Page()) }

func TestCheckRefuses(t *testing.T) {
	dir := t.TempDir()
	input := writeFile(t, "input.json", "{}")
	for want, files := range map[string]Files{
		"cannot save":                   {JSON: dir},
		"missing":                       {HTML: filepath.Join(dir, "missing", "report.html")},
		`--json and --csv are both "-"`: {JSON: "-", CSV: "-"},
		"--csv and --html are both":     {CSV: dir + "/a", HTML: dir + "/./a"},
		"would overwrite the input":     {HTML: input},
	} {
		wantError(t, files.Check(input), want)
	}
}

func TestOneFailureSparesTheOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	var stdout, stderr strings.Builder
	r := example()
	err := Files{JSON: filepath.Join(path, "below"), CSV: "-", HTML: path}.Show(&stdout, &stderr, r, r.Page())
	wantError(t, err, "cannot save")
	if _, err := os.Stat(path); err != nil || !strings.HasPrefix(stdout.String(), "host,") || !strings.HasPrefix(stderr.String(), "node1:") {
		t.Errorf("HTML: %v; stdout %q; stderr %q", err, &stdout, &stderr)
	}
}

func TestCSV(t *testing.T) {
	r := example()
	r.Results = []Result{r.Results[0], r.Results[3], {Test: "udp", Metric: "drift", Value: -2, Transport: "UDP, bare"}}
	const want = `host,transport,test,metric,value,unit,min,median,p99,samples,bytes
node1,shared memory,echo,latency,3.5e-05,s,3.5e-05,3.55e-05,0.00012,100,
node1,shared memory,echo,time,3.6e-05,s,3.5e-05,3.55e-05,0.00012,100,0
node1,"UDP, bare",udp,drift,-2,,,,,,
`
	var got strings.Builder
	if err := r.writeCSV(&got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for _, s := range []string{"=1+1", "+a", "-a", "@SUM(A1)", "\t=a", " =a", "\r=a", "007", "1e5", "10-1", "1.10"} {
		if got := csvText(s); got != "'"+s {
			t.Errorf("csvText(%q) = %q", s, got)
		}
	}
	for _, s := range []string{"", "node-1", "e1", "10.0.0.1", "1/s", "a=b", "<script>"} {
		if got := csvText(s); got != s {
			t.Errorf("csvText(%q) = %q", s, got)
		}
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
