package page

import (
	"fmt"
	"image"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func Example() {
	p := Page{Title: "node1", Subtitle: "2 cores"}
	p.Add("Copying",
		Chart{
			X: Axis{Label: "size", Unit: "B", Log: true}, Y: Axis{Label: "time", Unit: "s", Log: true},
			Series: []Series{{Points: []Point{{X: 8, Y: 2e-9}, {X: 4096, Y: 90e-9}}}},
		},
		Table{Header: []string{"kind", "size", "time"}, Rows: [][]string{
			{"word", Size(8), Quantity(2e-9, "s")},
			{"page", Size(4096), Quantity(90e-9, "s")},
		}})
	if err := p.WriteText(os.Stdout); err != nil { // WriteHTML also draws the chart
		fmt.Println(err)
	}
	// Output:
	// node1: 2 cores
	//
	// Copying
	//    kind    size      time
	//    word     8 B   2.00 ns
	//    page   4 KiB   90.0 ns
}

func TestNotesFitATerminal(t *testing.T) {
	long := strings.Repeat("it takes 12 ms ", 30)
	p := Page{}
	p.Add("", Note(long), List{long}, Findings{long})
	var out strings.Builder
	if err := p.WriteText(&out); err != nil || strings.Count(out.String(), "takes 12 ms") != 90 {
		t.Errorf("got %v and\n%s", err, &out)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > maxWidth {
			t.Errorf("a line has %d columns", len(line))
		}
	}
}

func TestQuantity(t *testing.T) {
	for _, test := range []struct {
		x          float64
		unit, want string
	}{
		{0, "s", "0 s"}, {1, "s", "1.00 s"}, {1e-8, "s", "10.0 ns"}, {999.4e-9, "s", "999 ns"}, {999.6e-9, "s", "1.00 µs"},
		{-2e-3, "s", "-2.00 ms"}, {1e40, "s", "1e+40 s"}, {2.5e9, "flop/s", "2.50 Gflop/s"}, {5e-11, "s/B", "50.0 ps/B"},
		{0.25, "flop/cycle", "0.250 flop/cycle"}, {2600, "cycles", "2600 cycles"}, {1.2e-15, "", "1.2e-15"}, {0.875, "%", "87.5%"},
		{999.4, "s", "999 s"}, {999.6, "s", "1,000 s"}, {44059.7, "s", "44,060 s"},
	} {
		if got := Quantity(test.x, test.unit); got != test.want {
			t.Errorf("Quantity(%g, %q) = %q, want %q", test.x, test.unit, got, test.want)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{Unit: "B", Log: true}, []float64{1, 16 << 20}, "1 B|32 B|1 KiB|32 KiB|1 MiB"},
		{Axis{Unit: "s", Log: true}, []float64{7e-8, 2e-3}, "100 ns|1 µs|10 µs|100 µs|1 ms"},
		{Axis{Unit: "s", Log: true}, []float64{1e-6, 6e-6}, "1 µs|2 µs|5 µs"},
		{Axis{Log: true}, []float64{1, 2, 4}, "1|2|4"},
		{Axis{}, []float64{1, 2}, "0|1|2"},
		{Axis{Unit: "%"}, []float64{0.4, 1}, "0%|20%|40%|60%|80%|100%"},
		{Axis{}, []float64{-0.3, 0.7}, "-0.4|-0.2|0|0.2|0.4|0.6|0.8"},
	} {
		var labels []string
		for _, tick := range test.axis.fit(test.values).ticks {
			labels = append(labels, test.axis.label(tick))
		}
		if got := strings.Join(labels, "|"); got != test.want {
			t.Errorf("%v: got %s, want %s", test.values, got, test.want)
		}
	}
}

func TestAnyPointsStayInThePlot(t *testing.T) {
	values := []float64{0, -1, 1, 3, 1e-300, 1e-90, 1e90, 1e300, math.NaN(), math.Inf(1)}
	position := regexp.MustCompile(`c[xy]="([^%]*)%`)
	for _, log := range []bool{false, true} {
		for _, a := range values {
			for _, b := range values {
				points := []Point{{X: a, Y: b, Low: a, High: b}, {X: b, Y: a}, {X: a, Y: a}}
				html := string(Chart{X: Axis{Log: log}, Y: Axis{Unit: "B", Log: log}, Series: []Series{{Points: points}}}.html())
				if strings.Contains(html, "NaN") || strings.Contains(html, "Inf") {
					t.Fatalf("%v: %s", points, html)
				}
				for _, match := range position.FindAllStringSubmatch(html, -1) {
					if x, _ := strconv.ParseFloat(match[1], 64); x < 0 || x > 100 {
						t.Fatalf("%v: a dot at %s%%", points, match[1])
					}
				}
			}
		}
	}
}

func TestLabelsKeepClearOfTheirPoint(t *testing.T) {
	dot := image.Rectangle{}.Inset(-dotRadius)
	if i := slices.IndexFunc(sides("label", false), func(s side) bool { return s.box.Overlaps(dot) }); i >= 0 {
		t.Errorf("side %d covers the dot", i)
	}
}

func TestLargeHeatMapIsSmall(t *testing.T) {
	const n = 1000
	h := HeatMap{Rows: make([]string, n), Columns: make([]string, n), Marked: func(i, j int) bool { return i == 7 && j == 9 }}
	for range n {
		h.Values = append(h.Values, slices.Repeat([]float64{1}, n))
	}
	if html := string(h.html()); len(html) > 100<<10 || !strings.Contains(html, `class="marked" d="M9 7h1v1H9z"`) {
		t.Errorf("got %d bytes, which end in %s", len(html), html[max(0, len(html)-4000):])
	}
}
