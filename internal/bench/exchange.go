package bench

import (
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

func init() {
	pairTest{name: "exchange", summary: "messages in both directions at once", duration: 1500 * time.Millisecond, measure: measureExchange}.register()
}

func measureExchange(pair *mpi.Comm, size int, duration time.Duration, results row) (float64, error) {
	times, err := timeDrills(pair, duration, exchangeDrill(pair, payload.New(size), size))
	if err != nil {
		return 0, err
	}
	results.add("time", times[0], "s")
	results.addRate("bandwidth", float64(2*size), times[0], "B/s")
	return typical(times[0]), nil
}

// exchangeDrill swaps two messages. Each rank sends on what it last received, so that damage lasts.
func exchangeDrill(pair *mpi.Comm, pattern *payload.Pattern, size int) drill {
	out, in := make([]byte, size), make([]byte, size)
	var messages [2][]byte // by the rank that starts with each
	peer := 1 - pair.Rank()
	return drill{
		fresh: func() error {
			messages = [2][]byte{pattern.Next(size), pattern.Next(size)}
			copy(out, messages[pair.Rank()])
			return nil
		},
		run: func(int) error {
			_, err := mpi.Sendrecv(pair, out, peer, tripTag, in, peer, tripTag)
			out, in = in, out
			return err
		},
		check: func(repeats int) error { return payload.Check(out, messages[(pair.Rank()+repeats)%2]) },
	}
}
