package bench

import (
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

// A window has as many messages as OSU's, unless they would take more than windowBytes.
const windowMessages, windowBytes = 64, 16 << 20

func init() {
	pairTest{name: "streaming", summary: "bandwidth and message rate, with many messages on their way", duration: 1600 * time.Millisecond, measure: measureStreaming}.register()
}

func measureStreaming(pair *mpi.Comm, size int, duration time.Duration, results row) (float64, error) {
	window := min(max(windowBytes/size, 1), windowMessages)
	times, err := timeDrills(pair, duration, streamingDrill(pair, payload.New(window*size), window, size))
	if err != nil {
		return 0, err
	}
	results.addRate("bandwidth", float64(window*size), times[0], "B/s")
	results.addRate("message_rate", float64(window), times[0], "msg/s")
	return typical(times[0]), nil
}

// streamingDrill starts a window of messages, each with memory of its own, and ends when both
// ranks know that all have arrived.
func streamingDrill(pair *mpi.Comm, pattern *payload.Pattern, window, size int) drill {
	buffer, requests := make([]byte, window*size), make([]mpi.Request, window)
	return oneWayDrill(pair, pattern, buffer, func(int) error {
		for i := range requests {
			requests[i] = startTransfer(pair, buffer[i*size:][:size])
		}
		if err := mpi.Waitall(requests...); err != nil {
			return err
		}
		return pair.Barrier()
	})
}

// startTransfer starts to move the client's buffer to the server's.
func startTransfer(pair *mpi.Comm, buffer []byte) mpi.Request {
	if pair.Rank() == client {
		return mpi.Isend(pair, buffer, server, tripTag)
	}
	return mpi.Irecv(pair, buffer, client, tripTag)
}
