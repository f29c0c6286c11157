package shm

import (
	"testing"
	"unsafe"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/transporttest"
)

func TestHeap(t *testing.T) {
	transporttest.Run(t, func(_ *testing.T, ranks int) (job []transport.Transport) {
		for _, e := range NewHeap(ranks) {
			job = append(job, e)
		}
		return job
	})
}

func TestSharedStructuresFitTheirLines(t *testing.T) {
	for name, sizes := range map[string][2]uintptr{
		"two mailboxes": {2 * unsafe.Sizeof(mailbox{}), line},
		"slot":          {unsafe.Sizeof(slot{}), line},
		"pairHeader":    {unsafe.Sizeof(pairHeader{}), pairHeaderSize},
		"control":       {unsafe.Sizeof(control{}), controlSize},
	} {
		if sizes[0] != sizes[1] {
			t.Errorf("%s: %d bytes, want %d", name, sizes[0], sizes[1])
		}
	}
}

func TestIdlePeersAreNotPolled(t *testing.T) {
	job := NewHeap(100)
	for round := range 2 {
		for _, e := range job {
			e.Send(0, &transport.Header{}, layout.Data{})
		}
		received := 0
		for range 1000 {
			if job[0].Receive() != nil {
				received++
				job[0].Release()
			}
		}
		if received != len(job) || len(job[0].watched) > alwaysWatched {
			t.Errorf("round %d: %d frames arrived, and %d peers are still polled", round, received, len(job[0].watched))
		}
	}
}
