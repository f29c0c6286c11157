package solve

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/parley-mpi/parley/internal/hostmem"
)

// room is rank 0's account of the job's memory.
type room struct {
	hostmem.Room
	ranks int
	held  float64 // by the system and its vectors
}

func (r *room) spareOnFirst() float64 { return float64(r.Here) - r.held }

// admit returns an error unless so many more bytes fit: some on rank 0, and some
// that all ranks share evenly.
func (r *room) admit(what string, onFirst, shared float64) error {
	each := shared / float64(r.ranks)
	if need := onFirst + each*float64(r.RanksHere); need > r.spareOnFirst() {
		return fmt.Errorf("%s needs %s of memory on rank 0's host, which has %s available", what, inBytes(r.held+need), inBytes(float64(r.Here)))
	}
	if each > float64(r.EachRank) {
		return fmt.Errorf("%s needs %s of memory for each rank, and the tightest host has %s for each", what, inBytes(each), inBytes(float64(r.EachRank)))
	}
	return nil
}

func inBytes(n float64) string { return humanize.SIWithDigits(n, 1, "B") }
