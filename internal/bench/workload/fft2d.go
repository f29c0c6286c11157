package workload

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
)

// RealFFT2D is BECAUSE 3.3.1: transforms of the real rows, a transpose, and transforms of the columns.
//
// Each rank starts with a block of rows, and ends with a block of the spectrum's cols/2+1 columns, stored as rows.
func RealFFT2D(rows, cols int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		plan, err := fft.NewRealPlan2D(c, rows, cols, fft.Transposed)
		if err != nil {
			return nil, err
		}
		f := &fft2d[float64]{
			comm: c, plan: plan, rows: rows, cols: cols, width: cols/2 + 1, transposed: true, cost: 2.5,
			element: randomElement, widen: func(x float64) complex128 { return complex(x, 0) },
		}
		return f.fill(), nil
	}
}

// FFT2D is the forward transform of a complex matrix, out of place.
//
// Each rank starts with a block of rows, and ends with the same rows of the spectrum.
func FFT2D(rows, cols int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		plan, err := fft.NewPlan2D(c, rows, cols, fft.Natural)
		if err != nil {
			return nil, err
		}
		f := &fft2d[complex128]{
			comm: c, plan: plan, rows: rows, cols: cols, width: cols, cost: 5,
			element: randomComplex, widen: func(x complex128) complex128 { return x },
		}
		return f.fill(), nil
	}
}

type fft2d[T float64 | complex128] struct {
	comm *mpi.Comm
	plan interface {
		Forward(dst []complex128, src []T) error
		Inverse(dst []T, src []complex128) error
		Free() error
	}
	rows, cols, width int // the last of the spectrum
	transposed        bool
	cost              float64 // in flops, for each n log2 n
	element           func(i, j int) T
	widen             func(T) complex128

	firstOfX, firstOfY int // the rows that they begin with
	x                  []T
	y                  []complex128
}

func (f *fft2d[T]) fill() Problem {
	start, end := fft.Block(f.comm, f.rows)
	f.firstOfX, f.x = start, make([]T, (end-start)*f.cols)
	for i := range f.x {
		f.x[i] = f.element(start+i/f.cols, i%f.cols)
	}
	length := f.width
	if f.transposed {
		start, end = fft.Block(f.comm, f.width)
		length = f.rows
	}
	f.firstOfY, f.y = start, make([]complex128, (end-start)*length)
	return f
}

func (f *fft2d[T]) flops() float64 {
	n := float64(f.rows * f.cols)
	return f.cost * n * math.Log2(n)
}

func (f *fft2d[T]) run() error  { return f.plan.Forward(f.y, f.x) }
func (f *fft2d[T]) free() error { return f.plan.Free() }

// check compares a few elements of y with the definition, and then all of its inverse with the data.
func (f *fft2d[T]) check() (Accuracy, error) {
	random := rand.New(rand.NewPCG(1, 1))
	differences := make([]complex128, 4)
	for i := range differences {
		differences[i] = f.difference(random.IntN(f.rows), random.IntN(f.width))
	}
	if err := mpi.Allreduce(f.comm, differences, differences, mpi.Sum); err != nil {
		return Accuracy{}, err
	}
	var worst float64
	for _, d := range differences {
		// The elements of x are about 1, and those of y about the root of their number.
		worst = max(worst, cmplx.Abs(d)/math.Sqrt(float64(f.rows*f.cols)))
	}
	clear(f.x)
	err := f.plan.Inverse(f.x, f.y)
	for i, x := range f.x {
		worst = max(worst, cmplx.Abs(f.widen(x-f.element(f.firstOfX+i/f.cols, i%f.cols))))
	}
	return relativeError(worst), err
}

// difference returns the caller's share of the error in element (k, l) of the spectrum.
func (f *fft2d[T]) difference(k, l int) (sum complex128) {
	along := make([]complex128, f.cols)
	for j := range along {
		along[j] = root(j*l, f.cols)
	}
	for i := range len(f.x) / f.cols {
		var row complex128
		for j, w := range along {
			row += w * f.widen(f.x[i*f.cols+j])
		}
		sum += row * root((f.firstOfX+i)*k, f.rows)
	}
	at := (k-f.firstOfY)*f.width + l
	if f.transposed {
		at = (l-f.firstOfY)*f.rows + k
	}
	if 0 <= at && at < len(f.y) {
		sum -= f.y[at]
	}
	return sum
}

// root returns exp(-2πi k/n).
func root(k, n int) complex128 { return cmplx.Rect(1, -2*math.Pi*float64(k%n)/float64(n)) }
