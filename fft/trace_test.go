package fft_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/mpi"
)

func TestATraceHasWhatANetworkWouldCarry(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.trace")
	t.Setenv("PARLEY_TRACE", path)
	err := mpi.Run(2, func(c *mpi.Comm) error {
		p, err := fft.NewPlan2D(c, 4, 5, fft.Natural)
		if err != nil {
			return err
		}
		x := make([]complex128, 2*5)
		return errors.Join(p.Forward(x, x), p.Free())
	})
	if err != nil {
		t.Fatal(err)
	}
	job, err := trace.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var got []int
	for _, e := range job.Ranks[0].Events {
		if e.Mode&trace.Implied != 0 {
			got = slices.Concat(got, job.Shapes[e.Tag].Ins, job.Shapes[e.Tag].Outs)
			if site := job.Sites[job.Ranks[0].Calls[e.Call].Site]; filepath.Base(site.File) != "trace_test.go" {
				t.Errorf("the site is %v, and not the program's", site)
			}
		}
	}
	// Rank 0 has 2 rows and 3 columns, and rank 1 has 2 of each.
	if want := []int{96, 64, 96, 96, 96, 96, 96, 64}; !slices.Equal(got, want) {
		t.Errorf("the pieces are %v, not %v", got, want)
	}
}
