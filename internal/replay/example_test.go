package replay_test

import (
	"fmt"
	"log"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

func Example() {
	job := tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
		if s.Compute(time.Millisecond); rank == 0 {
			s.Send(1, 0, 0)
		} else {
			s.Recv(0, 0, 0)
		}
	})
	recording, err := replay.New(job)
	if err != nil {
		log.Fatal(err)
	}
	cube, err := machine.Lookup("ipsc860")
	if err != nil {
		log.Fatal(err)
	}
	study, err := recording.Study([]replay.Case{{Machine: cube}, {Machine: cube, NetworkSpeed: 2}})
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range study.Outcomes {
		fmt.Printf("%.0f µs\n", o.Time()*1e6)
	}
	// Output:
	// 1074 µs
	// 1037 µs
}
