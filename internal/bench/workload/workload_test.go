package workload

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func system(n int, mixed bool) Builder {
	return func(c *mpi.Comm) (Problem, error) { return (&System{N: n, Mixed: mixed}).Build(c) }
}

func TestAnswersAreRightOnAnyRanks(t *testing.T) {
	builders := []Builder{
		Gauss(1), Gauss(5), Gauss(43), LU(1), LU(101), system(50, false), system(50, true), Unblocked(1), Unblocked(30),
		FFT2D(1, 1), FFT2D(2, 17), FFT2D(12, 16), RealFFT2D(1, 1), RealFFT2D(3, 17), RealFFT2D(12, 16),
		FFT1D(1, 2), FFT1D(2, 8), FFT1D(7, 32), Flux(2), Flux(9), Substitution(1), Substitution(7), Dot(1), Dot(77),
	}
	for _, ranks := range []int{1, 2, 3, 6, 8} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			for i, build := range builders {
				// A second run starts from what the first has left.
				if got, err := Measure(world, build, Schedule{Samples: 2, Split: true}); err != nil || len(got.Seconds) != 2 || len(got.CommRatios) != 2 {
					t.Fatalf("problem %d on %d ranks: got %+v, %v", i, ranks, got, err)
				}
			}
		})
	}
}

func TestDeclaredFlopsAreThoseCredited(t *testing.T) {
	tests := []struct {
		build     Builder
		tolerance float64 // for the terms that the customary counts leave out
	}{
		{Gauss(144), 0.03}, {LU(20), 0}, {LU(500), 0}, {FFT2D(16, 32), 0}, {RealFFT2D(16, 128), 0.01},
		{FFT1D(5, 32), 0}, {Flux(20), 0.01}, {Substitution(7), 0}, {Dot(10), 0},
	}
	for _, ranks := range []int{1, 4} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			c, tally, err := work.Watch(world)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = c.Free() }()
			for _, test := range tests {
				p := must(test.build(c))
				*tally = work.Tally{}
				_, _, err := batch(c, p, 1)
				declared := must(mpi.AllreduceValue(c, tally.Flops, mpi.Sum))
				if err != nil || !(math.Abs(declared/p.flops()-1) < test.tolerance+1e-12) {
					t.Errorf("%T on %d ranks declares %g flops, and is credited with %g: %v", p, ranks, declared, p.flops(), err)
				}
				if err := p.free(); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

// A spoiled problem has an element of its answer changed.
type spoiled struct {
	Problem
	fault float64
}

func (s spoiled) run() error {
	if r, ok := s.Problem.(resetter); ok {
		r.reset()
	}
	err := s.Problem.run()
	switch p := s.Problem.(type) {
	case *gauss:
		p.x[3] += s.fault
	case *unblocked:
		p.columns[len(p.pivots)][3] += s.fault
	case *System:
		p.x[3] += s.fault
	case *pipelinedLU:
		local, _, _ := p.a.Local()
		local.Set(3, 3, local.At(3, 3)+s.fault)
	case *fft2d[complex128]:
		p.y[5] += complex(s.fault, 0)
	case *fft2d[float64]:
		p.y[9] += complex(0, s.fault)
	case *fft1d:
		if p.spectra != nil {
			p.spectra[40] += complex(s.fault, 0)
		}
	case *flux:
		p.sums[len(p.sums)-1] += s.fault
	case *substitution:
		p.x[3] += s.fault
	case *dot:
		p.whole[0] += s.fault
	}
	return err
}

func TestOneWrongElementFailsEveryRank(t *testing.T) {
	builders := []Builder{Gauss(20), Unblocked(20), system(40, false), LU(40), FFT2D(8, 8), RealFFT2D(8, 8), FFT1D(3, 32), Flux(4), Substitution(4), Dot(3)}
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
		for i, build := range builders {
			spoil := func(fault float64) error {
				_, err := Measure(world, func(c *mpi.Comm) (Problem, error) { return spoiled{must(build(c)), fault}, nil }, Schedule{Samples: 1})
				return err
			}
			if err := spoil(1e-6); !strings.Contains(fmt.Sprint(err), "the answer is wrong") {
				t.Errorf("problem %d: got %v", i, err)
			}
			if spoil([]float64{math.NaN(), 0}[world.Rank()]) == nil {
				t.Errorf("problem %d: a NaN on rank 0 went unseen", i)
			}
		}
	})
}

// A lopsided problem computes on rank 0 alone.
type lopsided struct {
	comm   *mpi.Comm
	resets int
}

func (l *lopsided) flops() float64           { return 1 }
func (l *lopsided) reset()                   { l.resets++ }
func (l *lopsided) check() (Accuracy, error) { return relativeError(0), nil }
func (l *lopsided) free() error              { return nil }

func (l *lopsided) run() error {
	if l.comm.Rank() == 0 {
		work.On(l.comm).Do(1, func() { time.Sleep(time.Millisecond) })
	}
	return nil
}

func TestIdleRanksCountAsCommunication(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		var progress []float64
		p := new(lopsided)
		s := Schedule{Seconds: 0.02, Samples: 3, Split: true, Progress: func(done float64) { progress = append(progress, done) }}
		got := must(Measure(world, func(c *mpi.Comm) (Problem, error) { p.comm = c; return p, nil }, s))
		if len(got.Seconds) < 3 || p.resets < len(got.Seconds) || slices.Min(got.Seconds) < 1e-3 || slices.Min(got.CommRatios) < 2-1e-6 {
			t.Errorf("got %+v after %d resets", got, p.resets)
		}
		if world.Rank() == 0 && (!slices.IsSorted(progress) || progress[len(progress)-1] != 1) {
			t.Errorf("the progress was %v", progress)
		}
	})
}

func TestMeshHasBothKindsOfElement(t *testing.T) {
	const n = 7
	for x, want := range map[int]int{1: 27, 5: 15} {
		var got int
		meshRow(n, x+3*n+3*n*n, func(int, float64) { got++ })
		if got != want {
			t.Errorf("a node at x = %d has %d entries, want %d", x, got, want)
		}
	}
}
