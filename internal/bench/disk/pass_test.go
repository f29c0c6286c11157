package disk

import (
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func TestAQuickLastSegmentKeepsTheRates(t *testing.T) {
	const duration = 480 * time.Millisecond
	p := pass{blocks: 120, longest: 120, duration: duration, move: func(_, count int) error {
		if count == 8 { // segments of 1, 2 and 4 come before these, and one block is left after them
			time.Sleep(duration / segments / 2)
		}
		return nil
	}}
	err := mpi.Run(1, func(c *mpi.Comm) error {
		rates, _, err := p.run(c)
		if len(rates) == 0 {
			t.Error("the pass has no rate")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
