package report

import (
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report/page"

	"github.com/google/go-cmp/cmp"
)

// varied returns a report with results of every shape, and the given text wherever a user's can stand.
func varied(text string) *Report {
	r := example()
	r.Machine.Host, r.Machine.CPU, r.Notes, r.About = text, text, []string{text}, map[string]string{text: text}
	add := func(test, metric string, value float64, unit string, params Params) {
		spread := Spread{0.9 * value, value, 1.5 * value, 20}
		r.Results = append(r.Results, Result{Test: test, Params: params, Metric: metric, Value: value, Unit: unit, Spread: spread})
	}
	add("echo", "bandwidth_1mb", 35e6, "B/s", Params{"bytes": 1e6})
	for _, n := range []int{1, 2, 4} {
		add("echo", "time", 36e-6+float64(n<<10)/35e6, "s", Params{"bytes": n << 10})
		add("gauss", "speedup", 0.8*float64(n), "", Params{"ranks": n, "n": 100})
		add(text, text, float64(n), text, Params{text: n})
		add(text, "other", float64(n), text, Params{text: n})
	}
	return r
}

func TestAnyResultsGetTables(t *testing.T) {
	r := &Report{Machine: Machine{Host: "node1"}, Ranks: 4, Transport: "TCP", Network: &Network{Interface: "eth0"}}
	add := func(test, metric string, value float64, unit string, params Params, spread Spread) {
		r.Results = append(r.Results, Result{Test: test, Params: params, Metric: metric, Value: value, Unit: unit, Spread: spread})
	}
	for _, n := range []int{1, 4} {
		params := Params{"ranks": n, "n": 100}
		add("solve", "time", 2/float64(n), "s", params, Spread{1.8 / float64(n), 0, 4 / float64(n), 5})
		add("solve", "rate", 1e9*float64(n), "flop/s", params, Spread{})
	}
	add("solve", "residual", 0.0012, "", Params{}, Spread{})
	for _, metric := range []string{"bcast", "gather", "scan"} {
		add("many", metric, 1e-6, "s", Params{"bytes": 8}, Spread{1e-6, 1e-6, 2e-6, 9})
		add("many", metric, 5e-6, "s", Params{"bytes": 1024}, Spread{4e-6, 5e-6, 6e-6, 9})
	}
	add("udp", "time", 5e-6, "s", Params{"bytes": 8}, Spread{4e-6, 5e-6, 6e-6, 9})
	r.Results[len(r.Results)-1].Transport = "bare UDP"

	const want = `node1

solve: 1 to 4 ranks over TCP on eth0, not encrypted
   residual   0.00120   one value

with n=100
                1 rank       spread        4 ranks       spread
   time         2.00 s   -10% +100%         500 ms   -10% +100%
   rate   1.00 Gflop/s    -50% +11%   4.00 Gflop/s    -50% +11%

many: 4 ranks over TCP on eth0, not encrypted
                8 B      spread     1 KiB      spread
   bcast    1.00 µs   -0% +100%   5.00 µs   -20% +20%
   gather   1.00 µs   -0% +100%   5.00 µs   -20% +20%
   scan     1.00 µs   -0% +100%   5.00 µs   -20% +20%

udp: 4 ranks over bare UDP, with 8 B
   time   5.00 µs   4.00 to 6.00 µs

Notes
   - A spread runs from the least sample to the 99th percentile.
`
	var got strings.Builder
	if err := r.Page().WriteText(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHTML(t *testing.T) {
	var html, text strings.Builder
	r := varied("<script>\"'&\x1b[2J")
	if err := (Files{HTML: stdio}).Show(&html, &text, r, r.Page()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"<h1>&lt;script&gt;", "Time against size", "Bandwidth against size", ">fit<", "Speed-up", ">ideal<",
		"Dongarra", "SPP1200 (sm 1-n): 92.0 MB/s at 2.2 µs", ": 35.0 MB/s at 35 µs",
	} {
		if !strings.Contains(html.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<script", "\x1b", "NaN", "Inf", "http:", "https:"} {
		if strings.Contains(html.String(), unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
	if _, summary, _ := strings.Cut(text.String(), "\nSummary\n"); !strings.Contains(summary, "35.0 µs") {
		t.Errorf("the summary is %q", summary)
	}
	if strings.Contains(text.String(), "\x1b") {
		t.Error("a name can steer the terminal")
	}
}

// TestAnyMixOfResults reaches the views that look for certain names, which a fuzzer is slow to spell.
func TestAnyMixOfResults(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(words string) string { all := strings.Split(words, " "); return all[random.IntN(len(all))] }
	figure := func() float64 { return []float64{0, 1e-100, 1e-6, 1, 2, 1e9, 1e100}[random.IntN(7)] }
	run := func() *Report {
		r := &Report{}
		for range 1 + random.IntN(12) {
			x := Result{Test: pick("echo echo linpack a"), Unit: pick("s s B/s flop/s "), Transport: pick("   UDP")}
			x.Metric = pick("time time latency bandwidth bandwidth_1mb n_half alpha beta speedup efficiency rate model_rate")
			names := strings.Split(pick("bytes bytes bytes,ranks ranks n,p piece,from_bytes,to_bytes"), ",")
			for range 1 + random.IntN(9) {
				x.Params, x.Value, x.Spread = Params{}, figure(), Spread{figure(), figure(), figure(), random.IntN(3)}
				for _, name := range names {
					x.Params[name] = random.IntN(5)
				}
				r.Results = append(r.Results, x)
			}
		}
		return r
	}
	for i := range 40 {
		a, b := &Runs{Name: "a", reports: []*Report{run(), run()}[:1+i%2]}, &Runs{Name: "b", reports: []*Report{run(), run()}}
		r, c := a.Report(), Compare([]*Runs{a, b})
		jsonOf(t, c)
		var html strings.Builder
		if err := errors.Join(r.Page().WriteHTML(&html), c.Page().WriteHTML(&html), r.Page().WriteText(io.Discard)); err != nil {
			t.Fatal(err)
		}
		if bad := regexp.MustCompile(`="[^"]*(NaN|Inf)`).FindString(html.String()); bad != "" {
			t.Fatalf("mix %d has the attribute %s", i, bad)
		}
	}
}

func TestFoldedTableHasATitle(t *testing.T) {
	var results []Result
	for _, metric := range strings.Fields("a b c d e") {
		for n := range 2 {
			results = append(results, Result{Metric: metric, Params: Params{"n": n}})
		}
	}
	if _, series := tables(results, true); series[0].(page.Table).Title != "a, b, c, d and more" {
		t.Errorf("got %+v", series)
	}
}
