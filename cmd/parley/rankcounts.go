package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/wireup"
)

// rankCounts is the value of a flag such as -n 1,2,4. It is sorted, and has each number once.
type rankCounts []int

func (c *rankCounts) Set(text string) error {
	var counts rankCounts
	for field := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || n < 1 || n > wireup.MaxRanks {
			return fmt.Errorf("want a number of ranks from 1 to %d, or several such as 1,2,4", wireup.MaxRanks)
		}
		counts = append(counts, n)
	}
	slices.Sort(counts)
	*c = slices.Compact(counts)
	return nil
}

func (c *rankCounts) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(*c)), "[]"), " ", ",")
}

func (*rankCounts) Type() string { return "counts" }
