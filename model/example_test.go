package model_test

import (
	"fmt"

	"github.com/parley-mpi/parley/model"
)

// A link of 1 GB/s with a latency of 2 µs.
func ExamplePiece() {
	link := model.Piece{Alpha: 2e-6, Beta: 1e-9}
	fmt.Printf("8000 bytes take %.0f µs, and %.0f get half of the rate\n", link.Time(8000)*1e6, link.NHalf())
	// Output: 8000 bytes take 10 µs, and 2000 get half of the rate
}
