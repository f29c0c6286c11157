package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// cool runs j, and has each rank of its grid judge the outcome.
func cool(t *testing.T, ranks int, j job, judge func(t testing.TB, b *block, first int, err error)) {
	t.Helper()
	mpitest.Config{Strict: true}.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
		grid, err := newGrid(world, j.side)
		if err != nil {
			t.Fatal(err)
		}
		if grid == nil {
			return
		}
		defer grid.Free()
		b, err := newBlock(grid, j.side)
		if err != nil {
			t.Fatal(err)
		}
		first, err := j.run(b)
		judge(t, b, first, err)
	})
}

// resume takes the checkpoint from one step to another, and returns its contents.
func resume(t *testing.T, ranks int, name string, from, to int) []byte {
	t.Helper()
	cool(t, ranks, job{side: 10, steps: to, every: 8, checkpoint: name}, func(t testing.TB, b *block, first int, err error) {
		if err != nil || first != from {
			t.Fatalf("began at step %d, want %d: %v", first, from, err)
		}
		if _, err := b.check(); err != nil {
			t.Error(err)
		}
	})
	saved, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestResumingOnOtherRanksChangesNoBit(t *testing.T) {
	want := resume(t, 1, filepath.Join(t.TempDir(), "cube"), 0, 20)
	for _, ranks := range [][2]int{{8, 3}, {11, 12}} { // 11 are more than a side has points
		name := filepath.Join(t.TempDir(), "cube")
		resume(t, ranks[0], name, 0, 7)
		if !bytes.Equal(resume(t, ranks[1], name, 7, 20), want) {
			t.Errorf("%d ranks and then %d saved another cube than one rank", ranks[0], ranks[1])
		}
	}
}

func TestAFailedJobLeavesTheCheckpoint(t *testing.T) {
	name := filepath.Join(t.TempDir(), "cube")
	want := resume(t, 2, name, 0, 5)
	fails := func(side int, text string) {
		cool(t, 3, job{side: side, steps: 9, every: 1, checkpoint: name}, func(t testing.TB, _ *block, _ int, err error) {
			if err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v, want an error with %q", err, text)
			}
		})
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("the checkpoint has changed: %v", err)
		}
	}
	fails(9, "not a checkpoint of 9³ points")
	if err := os.Mkdir(name+".partial", 0o777); err != nil {
		t.Fatal(err)
	}
	fails(10, "cube.partial")
}
