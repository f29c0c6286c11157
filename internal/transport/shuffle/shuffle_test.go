package shuffle

import (
	"testing"

	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/transport/transporttest"
)

func TestContract(t *testing.T) {
	transporttest.RunBriefly(t, func(_ *testing.T, ranks int) (job []transport.Transport) {
		for rank, e := range shm.NewHeap(ranks) {
			job = append(job, New(e, rank, 1))
		}
		return job
	})
}
