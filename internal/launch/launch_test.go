package launch

import (
	"slices"
	"testing"
)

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
