package fileio

import (
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
)

// FuzzPieces checks that a peer's pieces that fit a window can be placed in it.
func FuzzPieces(f *testing.F) {
	f.Add(uint8(2), layout.Of([]piece{{0, 3, 8, 4}, {60, 1, 0, 4}}).Bytes())
	f.Add(uint8(0), layout.Of([]piece{{60, 1, 0, 5}}).Bytes())
	f.Add(uint8(0), layout.Of([]piece{{8, 1 << 30, 0, 8}}).Bytes())
	f.Add(uint8(0), layout.Of([]piece{{8, 3, -8, 8}}).Bytes())
	f.Fuzz(func(t *testing.T, grain uint8, message []byte) {
		const size = 64
		memory, pieces := make([]byte, 3*size), make([]piece, len(message)/16)
		copy(layout.Of(pieces).Bytes(), message)
		x := twoPhase{scratch: &scratch{window: memory[size:][:size]}, write: true, grain: int(grain % 7)}
		if x.covered = make([]byte, size>>x.grain); !x.fit(pieces) {
			return
		}
		data := x.place(pieces)
		ones := make([]byte, data.Len())
		for i := range ones {
			ones[i] = 1
		}
		data.Unpack(ones)
		for i, b := range memory {
			if b != 0 && i/size != 1 {
				t.Fatalf("%v reach byte %d", pieces, i-size)
			}
		}
	})
}
