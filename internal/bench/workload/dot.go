package workload

import (
	"math"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/probe"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Dot is the dot product of BECAUSE 1.2: a sum on each rank, a reduction, and a broadcast.
//
// Each rank starts with so many elements of both vectors, and ends with the product.
func Dot(each int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		d := &dot{comm: c, meter: work.On(c), kernels: probe.Fastest(), x: huge.Make[float64](each), y: huge.Make[float64](each)}
		for i := range each {
			d.x[i], d.y[i] = float64(i+1), float64(c.Rank()+1)
		}
		return d, nil
	}
}

type dot struct {
	comm       *mpi.Comm
	meter      work.Meter
	kernels    *probe.Kernels
	x, y       []float64
	own, whole [1]float64
}

func (d *dot) flops() float64 { return 2 * float64(len(d.x)*d.comm.Size()) }
func (d *dot) free() error    { return nil }

func (d *dot) run() error {
	d.meter.Do(2*float64(len(d.x)), func() { d.own[0] = d.kernels.Dot(d.x, d.y) })
	if err := mpi.Reduce(d.comm, d.own[:], d.whole[:], mpi.Sum, 0); err != nil {
		return err
	}
	return mpi.Bcast(d.comm, d.whole[:], 0)
}

func (d *dot) check() (Accuracy, error) {
	sumTo := func(n int) float64 { return float64(n) * float64(n+1) / 2 }
	return relativeError(math.Abs(d.whole[0]/(sumTo(len(d.x))*sumTo(d.comm.Size())) - 1)), nil
}
