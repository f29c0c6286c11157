package measure

import (
	"cmp"
	"context"
	"slices"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/suggest"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

// A BuiltIn prepares a kernel that takes about ten milliseconds on one core.
type BuiltIn func(self *mpi.Comm) (run func() error, err error)

// BuiltIns returns the kernels that come with Parley.
func BuiltIns() suggest.Menu[BuiltIn] {
	return suggest.Menu[BuiltIn]{
		{Name: "matvec-stream", Value: prepareMatVec(streamingProduct), About: "y += A*x a column at a time, with two loads and a store like mul2"},
		{Name: "matvec-blocked", Value: prepareMatVec(blockedProduct), About: "the same in blocks that stay in the cache, prefetching like mul3"},
		{Name: "stride-unit", Value: prepareSum(sumRows), About: "a sum along the rows of a matrix"},
		{Name: "stride-hostile", Value: prepareSum(sumColumns), About: "a sum down some of its columns, 4 KiB at a step"},
		{Name: "gemm", Value: prepareGEMM, About: "package dense's matrix product, of order 384"},
		{Name: "fft", Value: prepareFFT, About: "package fft's transform of 2^20 points"},
		{Name: "sparse", Value: prepareSparse, About: "package sparse's product with a five-point stencil of 2^20 rows"},
	}
}

// Kernels measures the named built-in kernels.
func Kernels(ctx context.Context, o Options, names []string) (r *report.Report, p *page.Page, err error) {
	for _, name := range names {
		if _, err := BuiltIns().Find("built-in kernel", name); err != nil {
			return nil, nil, err
		}
	}
	var failure error // not the rank's, whose number would mean nothing to the user
	err = mpi.Run(1, func(self *mpi.Comm) error {
		r, p, failure = o.measure(ctx, func() ([]subject, error) { return prepare(self, names) })
		return nil
	})
	return r, p, cmp.Or(failure, err)
}

func prepare(self *mpi.Comm, names []string) ([]subject, error) {
	var subjects []subject
	for _, k := range BuiltIns() {
		if !slices.Contains(names, k.Name) {
			continue
		}
		run, err := k.Value(self)
		if err != nil {
			return nil, err
		}
		s := subject{name: k.Name, test: programTest, run: timed(run)}
		if len(names) > 1 {
			s.test += "-" + k.Name
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// filled returns n numbers that are not zero, and so lie on pages of their own.
func filled(n int) []float64 {
	x := huge.Make[float64](n)
	for i := range x {
		x[i] = float64(i%7 + 1)
	}
	return x
}

// repeat returns a function that calls f so many times.
func repeat(times int, f func() error) func() error {
	return func() (err error) {
		for i := 0; i < times && err == nil; i++ {
			err = f()
		}
		return err
	}
}

func prepareMatVec(product func(y, a, x []float64)) BuiltIn {
	return func(*mpi.Comm) (func() error, error) {
		const rows, cols = 1 << 20, 16
		y, a, x := filled(rows), filled(rows*cols), filled(cols)
		return func() error { product(y, a, x); return nil }, nil
	}
}

func prepareSum(sum func(totals, a []float64)) BuiltIn {
	return func(*mpi.Comm) (func() error, error) {
		const rows = 1 << 15
		totals, a := filled(rows), filled(rows*rowWords)
		return func() error { sum(totals, a); return nil }, nil
	}
}

func prepareGEMM(*mpi.Comm) (func() error, error) {
	const n = 384
	matrix := func() linalg.Mat[float64] { return linalg.Shape(filled(n*n), n, n) }
	kernels, a, b, c := linalg.New[float64](isa.Usable()[0]), matrix(), matrix(), matrix()
	return repeat(10, func() error { kernels.Update(c, a, b); return nil }), nil
}

func prepareFFT(*mpi.Comm) (func() error, error) {
	const n = 1 << 20
	plan, err := fft.NewPlan(n)
	dst, src := make([]complex128, n), slices.Repeat([]complex128{1, 2i, -3, 5i}, n/4)
	return repeat(3, func() error { return plan.Forward(dst, src) }), err
}

func prepareSparse(self *mpi.Comm) (func() error, error) {
	const side, n = 1 << 10, 1 << 20
	a, err := sparse.FromRows(self, n, n, func(i int, add func(j int, value float64)) {
		for _, j := range []int{i - side, i - 1, i, i + 1, i + side} {
			if 0 <= j && j < n {
				add(j, float64(i+2*j))
			}
		}
	})
	y, x := filled(n), filled(n)
	return repeat(5, func() error { return a.Mul(y, x) }), err
}
