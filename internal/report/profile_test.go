package report

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/machine"
)

// machineFrom reads a machine from files that hold these texts, or these values as JSON.
func machineFrom(t *testing.T, contents ...any) (*machine.Machine, error) {
	t.Helper()
	var paths []string
	for i, content := range contents {
		text, isText := content.(string)
		if !isText {
			data, err := json.Marshal(content)
			if err != nil {
				t.Fatal(err)
			}
			text = string(data)
		}
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint("file", i)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return ReadMachine(strings.Join(paths, ","))
}

// echoOver returns a report of two ranks on a host, with the echo of a line.
func echoOver(transport string, latency, bandwidth float64, more ...Result) *Report {
	r := &Report{Format: Format, Transport: transport, Ranks: 4, Machine: Machine{Ranks: 2}, Results: more}
	for n := 0; n <= 1<<22; n = max(2*n, 1) {
		r.Results = append(r.Results, Result{Test: "echo", Params: Params{"bytes": n}, Metric: "time", Value: latency + float64(n)/bandwidth})
	}
	return r
}

func TestMachinesFromMeasurements(t *testing.T) {
	remote := []Result{
		{Test: "distance", Params: Params{"remote": 1}, Metric: "latency", Value: 20e-6},
		{Test: "distance", Params: Params{"remote": 1, "bytes": 1e6}, Metric: "bandwidth", Value: 1e6 / 1020e-6},
	}
	headlines := &Report{Format: Format, Transport: "TCP", Results: []Result{
		{Test: "echo", Metric: "latency", Value: 20e-6}, {Test: "echo", Metric: "bandwidth", Value: 1e9},
	}}
	osu := "# OSU MPI Latency Test v7.5\n1 20.00\n1024 21.02\n65536 85.54\n4194304 4214.30\n"
	for name, c := range map[string]struct {
		files           []any
		memory, network float64 // for 10 kB
		ranksPerHost    int
	}{
		"a network":      {[]any{echoOver("TCP", 20e-6, 1e9)}, 0.7e-6, 30e-6, 2},
		"one host":       {[]any{echoOver("shared memory", 1e-6, 1e10)}, 2e-6, 2e-6, 4},
		"both":           {[]any{echoOver("goroutines", 1e-6, 1e10), echoOver("TCP", 20e-6, 1e9)}, 2e-6, 30e-6, 2},
		"in one job":     {[]any{echoOver("shared memory and TCP", 1e-6, 1e10, remote...)}, 2e-6, 30e-6, 2},
		"only headlines": {[]any{headlines}, 0.7e-6, 30e-6, 1},
		"OSU":            {[]any{osu}, 0.7e-6, 30e-6, 1},
		"a profile":      {[]any{"\ufeff{\r\n\"Profile\": 1, \"network\": {\"latency\": \"20 us\", \"bandwidth\": \"8Gbps\"}}"}, 0.7e-6, 30e-6, 1},
	} {
		m, err := machineFrom(t, c.files...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		memory, network := m.Memory.Time(1e4), m.Network.Time(1e4)
		if math.Abs(memory/c.memory-1) > 0.02 || math.Abs(network/c.network-1) > 0.02 || m.RanksPerHost != c.ranksPerHost {
			t.Errorf("%s: got %g s, %g s and %d ranks a host", name, memory, network, m.RanksPerHost)
		}
	}
}

func TestRatesOfAMeasuredMachine(t *testing.T) {
	m, err := machineFrom(t, echoOver("TCP", 20e-6, 1e9,
		Result{Test: "streaming", Params: Params{"bytes": 1 << 20}, Metric: "bandwidth", Value: 1.2e9},
		Result{Test: "exchange", Params: Params{"bytes": 1 << 24}, Metric: "bandwidth", Value: 1.5e9},
		Result{Test: "linpack", Metric: "rate", Value: 40e9}))
	if err != nil {
		t.Fatal(err)
	}
	if l := m.Network; math.Abs(l.Rate/1.2e9-1) > 0.01 || math.Abs(l.DuplexRate/1.5e9-1) > 0.01 || l.Burst != 0 || m.FlopRate != 10e9 {
		t.Errorf("got %+v", m)
	}
}

func TestFilesThatAreNoMachine(t *testing.T) {
	for text, want := range map[string]string{
		"# OSU MPI Bandwidth Test\n1 2.5\n": "no times of an echo",
		`{"profile": 7}`:                    "use a newer parley",
		`{"network": {"latency": 1}}`:       "with its version",
		"{\"profile\": 1,\n}":               "damaged at line 2",
		"hello":                             "neither",
	} {
		if _, err := machineFrom(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzMachineFromResults(f *testing.F) {
	r := echoOver("TCP", 20e-6, 1e7)
	for _, x := range r.Results[14:18] {
		for _, name := range []string{"overhead time", "overhead send_time", "exchange time", "streaming bandwidth"} {
			x.Test, x.Metric, _ = strings.Cut(name, " ")
			r.Results = append(r.Results, x)
		}
	}
	text, _ := json.Marshal(r)
	f.Add(string(text))
	f.Add("# OSU MPI Latency Test\n0 6.0\n1024 45\n16384 690\n131072 8500\n262144 19500\n# OSU MPI Bandwidth Test\n65536 11.9\n")
	f.Fuzz(func(t *testing.T, text string) {
		reports, err := read(strings.NewReader(text), "host")
		if err != nil {
			return
		}
		if m, err := (&Runs{reports: reports}).machine(); err == nil && m.Validate() == nil {
			var sender, sent, arrived machine.Instant
			m.NewFabric([]int32{0, 1}).Carry(&sender, &sent, &arrived, 0, 1, 1e6)
			if at := arrived.At; !(at >= 0) || math.IsInf(at, 0) {
				t.Errorf("a message arrives at %g", at)
			}
		}
	})
}
