//go:build !race

package capi

import (
	"math/rand/v2"
	"testing"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// These stand for C's memory, which does not move.
var pairsIn, pairsInPlace, pairsPacked [200]uint64

func TestPairsReduceWhereTheyLie(t *testing.T) {
	initialize(t)
	in, inPlace, packed := addressOf(pairsIn[:]), addressOf(pairsInPlace[:]), addressOf(pairsPacked[:])
	random := rand.New(rand.NewPCG(1, 2))
	for h := range pairs {
		pair := datatypes.get(h)
		for _, op := range []handle{abi.MINLOC, abi.MAXLOC} {
			for _, count := range []int{1, 2, 99} {
				for i := range pairsIn {
					pairsIn[i], pairsInPlace[i] = random.Uint64(), random.Uint64()
				}
				pairsPacked = pairsInPlace
				if done := locatePairs(in, inPlace, count, pair, ops.get(op)); done == pair.foreign {
					t.Fatalf("datatype %#x: done is %t", h, done)
				} else if !done {
					continue
				}
				err := mpi.ReduceLocal(pair.operand(in, count), pair.operand(packed, count), ops.get(op).builtin)
				if err != nil || pairsInPlace != pairsPacked {
					t.Errorf("operation %#x on %d of datatype %#x: the results differ (%v)", op, count, h, err)
				}
			}
		}
	}
}
