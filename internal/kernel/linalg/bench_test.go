package linalg

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

func randomMat[T Float](rows, cols int) Mat[T] {
	m := Mat[T]{huge.Make[T](rows * Stride[T](cols)), rows, cols, Stride[T](cols)}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range m.Data {
		m.Data[i] = T(rng.Float64()-0.5) / 64
	}
	return m
}

// BenchmarkUpdate times the product at the shapes of a trailing update.
func BenchmarkUpdate(b *testing.B) {
	for _, shape := range [][3]int{{240, 240, 240}, {6000, 240, 2880}} {
		b.Run(fmt.Sprint("float64", shape), func(b *testing.B) { benchmarkUpdate[float64](b, shape) })
		b.Run(fmt.Sprint("float32", shape), func(b *testing.B) { benchmarkUpdate[float32](b, shape) })
	}
}

func benchmarkUpdate[T Float](b *testing.B, shape [3]int) {
	m, depth, n := shape[0], shape[1], shape[2]
	k := New[T](isa.Usable()[0])
	c, left, right := randomMat[T](m, n), randomMat[T](m, depth), randomMat[T](depth, n)
	for b.Loop() {
		k.Update(c, left, right)
	}
	b.ReportMetric(2*float64(m*depth*n)*float64(b.N)/float64(b.Elapsed()), "Gflop/s")
}

// BenchmarkUpdateVec times a product with a matrix that is larger than the caches.
func BenchmarkUpdateVec(b *testing.B) {
	const rows, cols = 8000, 4000
	k, a := New[float64](isa.Usable()[0]), randomMat[float64](rows, cols)
	y, x := make([]float64, rows), make([]float64, cols)
	b.SetBytes(8 * rows * cols)
	for b.Loop() {
		k.UpdateVec(y, a, x)
	}
}
