package page

import (
	"bytes"
	"strings"
	"testing"
)

func TestWideTableIsDivided(t *testing.T) {
	for width, tables := range map[int]int{1: 1, 30: 2, 60: 3} {
		cell := strings.Repeat("9", width)
		var out bytes.Buffer
		Table{Header: []string{"", "a", Spread, "b", Spread, "c", Spread}, Rows: [][]string{{"label", cell, "x", cell, "y", cell, "z"}}}.text(&out)
		text := out.String()
		if strings.Count(text, "label") != tables || strings.Count(text, cell) != 3 {
			t.Errorf("want %d tables, with each figure once:\n%s", tables, text)
		}
		for line := range strings.Lines(text) {
			if len(line) > maxWidth+1 {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}
