package capi

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// These stand for C's memory, which does not move.
var pairsIn, pairsAtOnce, pairsSingly [16 * (3*manyPairs + 1)]byte

func TestManyPairsReduceLikeSingleOnes(t *testing.T) {
	initialize(t)
	const count = 3 * manyPairs
	random := rand.NewChaCha8([32]byte{})
	in, atOnce, singly := addressOf(pairsIn[:]), addressOf(pairsAtOnce[:]), addressOf(pairsSingly[:])
	for h := range pairStructs {
		for _, op := range []address{abi.MINLOC, abi.MAXLOC} {
			_, _ = random.Read(pairsIn[:])
			_, _ = random.Read(pairsAtOnce[:])
			pairsSingly = pairsAtOnce
			prepare(t, "MPI_Reduce_local", in, atOnce, count, address(h), op)()
			for i := range count {
				at := address(i * datatypes.get(h).Extent)
				prepare(t, "MPI_Reduce_local", in+at, singly+at, 1, address(h), op)()
			}
			if !bytes.Equal(pairsAtOnce[:], pairsSingly[:]) {
				t.Errorf("operation %#x on datatype %#x: the results differ", op, h)
			}
		}
	}
}
