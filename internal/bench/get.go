package bench

import (
	"cmp"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

func init() {
	pairTest{name: "get", summary: "a one-sided get, beside a send and receive", duration: 1600 * time.Millisecond, measure: measureGet}.register()
}

// measureGet makes the comparison of Dongarra and Dunigan's Figure 4.
func measureGet(pair *mpi.Comm, size int, duration time.Duration, results row) (float64, error) {
	memory, window, err := mpi.WinAllocate[byte](pair, size)
	if err != nil {
		return 0, err
	}
	if err := window.LockAll(0); err != nil {
		return 0, err
	}
	pattern := payload.New(size)
	times, err := timeDrills(pair, duration, getDrill(pair, pattern, window, memory), roundTripDrill(pair, pattern, size))
	if err != nil {
		return 0, err
	}
	results.add("time", times[0], "s")
	results.add("send_time", halved(times[1]), "s")
	return typical(times[0]) + typical(times[1]), cmp.Or(window.UnlockAll(), window.Free())
}

// getDrill has the client fetch the server's memory, while the server does nothing.
func getDrill(pair *mpi.Comm, pattern *payload.Pattern, window *mpi.Win, memory []byte) drill {
	var want []byte
	got := memory
	if pair.Rank() == client {
		got = make([]byte, len(memory))
	}
	return drill{
		fresh: func() error {
			want = pattern.Next(len(memory))
			copy(memory, want)
			return window.Sync()
		},
		run: func(int) error {
			if pair.Rank() == server {
				return nil
			}
			return cmp.Or(mpi.Get(window, got, server, 0), window.Flush(server))
		},
		check: func(int) error { return payload.Check(got, want) },
	}
}
