package report

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

func jsonOf(t testing.TB, data Data) string {
	t.Helper()
	var text strings.Builder
	if err := writeJSON(&text, data); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func mustRead(t *testing.T, text string) *Report {
	t.Helper()
	runs, err := read(strings.NewReader(text), "file")
	if err != nil {
		t.Fatal(err)
	}
	return combine(runs)
}

// savedOtherwise returns the text as editors and shells may have saved it.
func savedOtherwise(text string) map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"clean":       text,
		"BOM":         "\ufeff" + text,
		"UTF-16":      wide,
		"CRLF":        strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines": "\n" + strings.ReplaceAll(text, "\n", " \n\n\t"),
		"no last end": strings.TrimSpace(text),
	}
}

func TestJSONComesBack(t *testing.T) {
	text := strings.Replace(jsonOf(t, example()), "{", `{"added_later": [1],`, 1)
	text = strings.Replace(text, `"echo"`, `" Echo"`, 1)
	for name, text := range savedOtherwise(text) {
		if diff := cmp.Diff(example(), mustRead(t, text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// osuOutput returns a table as OSU prints it, for sizes of 1 byte to 4 MiB.
func osuOutput(title, heading string, figure func(size float64) float64) string {
	text := fmt.Sprintf("# OSU MPI %s Test v7.5\n# Datatype: MPI_CHAR.\n# Size %22s\n", title, heading)
	for n := 1; n <= 4<<20; n *= 2 {
		text += fmt.Sprintf("%-10d%20.2f\n", n, figure(float64(n)))
	}
	return text
}

// osuLatency is that of a link of 10 GB/s with the given start-up, in µs.
func osuLatency(alpha float64) string {
	return osuOutput("Latency", "Avg Latency(us)", func(n float64) float64 { return alpha + n/1e4 })
}

func osuBandwidth(title string) string {
	return osuOutput(title, "Bandwidth (MB/s)", func(n float64) float64 { return min(5*n, 9000) })
}

func TestOSU(t *testing.T) {
	r := mustRead(t, osuLatency(2)+osuBandwidth("Bandwidth")+osuBandwidth("Bi-Directional Bandwidth"))
	for _, test := range []struct {
		test, metric string
		count        int
		last         float64
	}{
		{"echo", "time", 23, 421.43e-6},
		{"echo", "latency", 1, 2e-6},
		{"echo", "bandwidth", 1, 10e9},
		{"echo", "bandwidth_1mb", 1, 9.8126e9},
		{"echo", "alpha", 1, 2e-6},
		{"streaming", "bandwidth", 23, 9e9},
		{"exchange", "bandwidth", 23, 9e9},
	} {
		if got := r.Select(test.test, test.metric); len(got) != test.count || math.Abs(got[len(got)-1].Value/test.last-1) > 1e-3 {
			t.Errorf("%s %s: got %v, want %d figures that end in %g", test.test, test.metric, got, test.count, test.last)
		}
	}
}

func TestOSUAmongClutter(t *testing.T) {
	clean := osuLatency(2)
	labelled := func(label string) string { return label + strings.ReplaceAll(clean, "\n", "\n"+label) }
	forms := savedOtherwise(clean)
	forms["Slurm's labels"], forms["Hydra's labels"], forms["Open MPI's labels"] = labelled(" 0: "), labelled("[0] "), labelled("[1,0]<stdout>:")
	forms["upper case"] = strings.ToUpper(clean)
	forms["version 5"] = strings.NewReplacer("Avg Latency(us)", "Latency (us)", "# Datatype: MPI_CHAR.\n", "").Replace(clean)
	forms["more columns"] = strings.ReplaceAll(strings.ReplaceAll(clean, "0\n", "0  9.99  Pass\n"), "(us)", "(us)  P50 Tail Lat(us)  Validation")
	forms["warnings"] = "[node1:77] 1 more process has sent help message\n12 34\n\x1b[33mWARNING\x1b[0m" +
		strings.Replace(clean, "\n64 ", "\n-----\n2 total processes\n[1700000000.1] [node1:7] UCX WARN\n64 ", 1) + "real 0m1.2s\n"
	forms["other tests"] = osuOutput("Allreduce Latency", "Avg Latency(us)", math.Sqrt) + clean + strings.Replace(osuLatency(9), "MPI ", "MPI_Put ", 1)
	want := mustRead(t, clean).Results
	for name, text := range forms {
		if diff := cmp.Diff(want, mustRead(t, text).Results); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOSUTellsOfDamagedRows(t *testing.T) {
	clean := osuLatency(2)
	for name, text := range map[string]string{
		"cut":     strings.TrimSuffix(clean, "1.43\n"),
		"glued":   strings.Replace(clean, "421.43", "421.43[node1:7] warning", 1),
		"nan":     strings.Replace(clean, "421.43", "nan", 1),
		"zero":    strings.Replace(clean, "421.43", "0.00", 1),
		"invalid": strings.Replace(clean, "421.43", "421.43 Fail", 1),
	} {
		r := mustRead(t, text)
		if n := len(r.Select("echo", "time")); n != 22 || !strings.Contains(strings.Join(r.Notes, ""), "line 26 of") {
			t.Errorf("%s: got %d rows and the notes %q", name, n, r.Notes)
		}
	}
}

func TestRepeatedRunsAreCombined(t *testing.T) {
	got := mustRead(t, osuLatency(2)+osuLatency(7)+osuLatency(3)).Select("echo", "latency")
	want := []Result{{Test: "echo", Metric: "latency", Value: 3e-6, Unit: "s", Spread: Spread{2e-6, 3e-6, 7e-6, 3}}}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadRefuses(t *testing.T) {
	good, osu := jsonOf(t, example()), osuLatency(2)
	sides := []*Runs{{reports: []*Report{example()}}, {reports: []*Report{example()}}}
	for text, want := range map[string]string{
		" \n":                                  "empty",
		"hello":                                "neither Parley's JSON nor OSU's output",
		`{"results": []}`:                      "not Parley's",
		`{"format": 2, "results": "reshaped"}`: "its format is 2, and this parley reads 1",
		`{"format": 1}`:                        "no results",
		good[:200]:                             "damaged at line 13",
		good + good:                            "damaged at line",
		jsonOf(t, Compare(sides)):              "this is a comparison",
		strings.Replace(good, `"value": 1260`, `"value": "1260"`, 1):  `value" cannot be the string`,
		strings.Replace(good, `"value": 1260,`, ``, 1):                `result 3 ("echo", "n_half") has no value`,
		strings.Replace(good, `"value": 0.03`, `"value": -0.03`, 1):   "is negative",
		strings.Replace(good, `"min": 0.029`, `"min": 1e-300`, 1):     "too small",
		strings.Replace(good, `"test": "echo",`, ``, 1):               "lacks its test",
		strings.Replace(osu, "(us)", "(ms)", 1):                       "line 3: under",
		strings.Replace(osu, "Latency Test", "Bcast Latency Test", 1): "want the output of osu_latency",
		strings.ReplaceAll(osu, ".", ","):                             "see line 4, 5",
		osu + "8 1.00\n":                                              "line 27: size 8 follows size 4194304",
		"# OSU MPI Latency Test\nSegmentation fault\n":                "has no rows",
	} {
		_, err := read(strings.NewReader(text), "file")
		wantError(t, err, want)
	}
}

// FuzzRead checks that whatever is read can be shown, compared, saved and read again.
func FuzzRead(f *testing.F) {
	f.Add(jsonOf(f, example()))
	f.Add(`{"format":1,"results":[{"test":"a","metric":"speedup","params":{"ranks":1},"value":0},{"test":"a","metric":"speedup","params":{"ranks":2},"value":2,"samples":2}]}`)
	f.Add(osuLatency(2) + osuBandwidth("Bandwidth") + osuLatency(3))
	f.Fuzz(func(t *testing.T, text string) {
		runs, err := read(strings.NewReader(text), "file")
		if err != nil {
			return
		}
		r := combine(runs)
		mustRead(t, jsonOf(t, r))
		c := Compare([]*Runs{{Name: "a", reports: runs}, {Name: "b", reports: []*Report{r, example()}}})
		for _, files := range []Files{{JSON: stdio}, {CSV: stdio}, {HTML: stdio}} {
			for _, err := range []error{files.Show(io.Discard, io.Discard, r, r.Page()), files.Show(io.Discard, io.Discard, c, c.Page())} {
				if err != nil {
					t.Error(err)
				}
			}
		}
	})
}

func TestJobsOfDifferentSizesStayApart(t *testing.T) {
	job := func(ranks int) string {
		x := Result{Test: "gauss", Metric: "time", Value: 1 / float64(ranks), Unit: "s"}
		return writeFile(t, "job.json", jsonOf(t, &Report{Format: Format, Ranks: ranks, Results: []Result{x}}))
	}
	runs, err := ReadRuns(job(1) + "," + job(4))
	if err != nil {
		t.Fatal(err)
	}
	if got := runs.Report().Results; len(got) != 2 || got[1].Params["ranks"] != 4 || got[1].Value != 0.25 {
		t.Errorf("got %+v", got)
	}
}

// The first files had only the echo, and no spread for its latency or its fit.
func TestEarliestJSONOpens(t *testing.T) {
	r := mustRead(t, `{"format": 1, "machine": {"host": "a", "cores": 2, "os": "linux", "arch": "amd64"},
		"transport": "shared memory", "ranks": 2, "results": [
		{"test": "echo", "params": {}, "metric": "latency", "value": 1e-7, "unit": "s"},
		{"test": "echo", "params": {}, "metric": "bandwidth", "value": 2e10, "unit": "B/s"},
		{"test": "echo", "params": {"piece": 0, "from_bytes": 0, "to_bytes": 8}, "metric": "alpha", "value": 1.2e-7, "unit": "s"},
		{"test": "echo", "params": {"piece": 0, "from_bytes": 0, "to_bytes": 8}, "metric": "beta", "value": 5e-11, "unit": "s/B"},
		{"test": "echo", "params": {"bytes": 8}, "metric": "time", "value": 1.2e-7, "unit": "s",
		 "min": 1e-7, "median": 1.2e-7, "p99": 4e-7, "samples": 50000}]}`)
	var text strings.Builder
	if err := r.Page().WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"echo: 2 ranks over shared memory", "120 ns", "20.0 GB/s", "(fit)"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
}

func TestCombinedResultsKeepTheirTransports(t *testing.T) {
	over := func(transport, test string) *Report {
		return &Report{Transport: transport, Results: []Result{{Test: test, Metric: "time", Value: 1}}}
	}
	r := combine([]*Report{over("TCP", "echo"), over("goroutines", "gauss")})
	if echo, gauss := r.pathOf(r.Results[0]), r.pathOf(r.Results[1]); echo != "TCP" || gauss != "goroutines" {
		t.Errorf("got %s and %s", echo, gauss)
	}
}
