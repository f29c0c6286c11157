package page

import "testing"

func TestTimelineShapes(t *testing.T) {
	line := Timeline{
		Shares: [][][]float64{{{1, 0}, {1, 0}, {0.5, 0.5}, {0, 0}}, {{0, 1}, {0, 0}, {0, 0.5}, {0, 0.5}}},
		Path:   []int{0, 0, 0, 1},
	}
	along, across := line.route()
	for got, want := range map[string]string{
		line.outline(0): "M0 14v-14h2v7h1v7",
		line.outline(1): "M2 14v-14h1v14M0 29v-14h1v14M2 29v-7h2v7",
		along:           "M0 7H3M3 22H4",
		across:          "M3 7V22",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
