package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSplitGoRun(t *testing.T) {
	for line, want := range map[string]string{
		"./solver -n 3 a.go":       "[] [./solver] [-n 3 a.go]",
		"-race -tags a,b -p=2 . x": "[-race -tags a,b -p=2] [.] [x]",
		"main.go mesh.go input":    "[] [main.go mesh.go] [input]",
		"-tags":                    "[-tags] [] []",
		"":                         "[] [] []",
	} {
		if got := fmt.Sprint(splitGoRun(strings.Fields(line))); got != want {
			t.Errorf("go run %s splits into %s, want %s", line, got, want)
		}
	}
}

func FuzzSplitGoRun(f *testing.F) {
	f.Add("-tags a main.go b.go -x")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if got := slices.Concat(splitGoRun(args)); !slices.Equal(got, args) {
			t.Errorf("%q splits into %q", args, got)
		}
	})
}

func TestRanksShareTheCPUsEvenly(t *testing.T) {
	cpus := []int{0, 4, 1, 5, 2, 6, 3}
	for size := 1; size <= 3*len(cpus); size++ {
		load := make(map[int]int)
		for rank := range size {
			mine := share(cpus, rank, size)
			if fair := len(cpus) / size; len(mine) < max(fair, 1) || len(mine) > fair+1 {
				t.Errorf("rank %d of %d gets %v", rank, size, mine)
			}
			for _, cpu := range mine {
				load[cpu]++
			}
		}
		most := (size + len(cpus) - 1) / len(cpus)
		if slices.ContainsFunc(cpus, func(cpu int) bool { return load[cpu] < 1 || load[cpu] > most }) {
			t.Errorf("%d ranks load the CPUs as %v", size, load)
		}
	}
}
