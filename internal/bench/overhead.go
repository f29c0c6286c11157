package bench

import (
	"cmp"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/mpi"
)

const (
	// A rest lasts for so many round trips of a steady echo, and at least shortestRest seconds.
	restTrips, shortestRest = 1.5, 50e-6
	// interruption is longer than two readings of the clock are apart, unless the core is taken away.
	interruption = time.Microsecond

	mostLoneSamples = 200
)

func init() {
	pairTest{
		name: "overhead", summary: "a lone message on a link that has rested, and what it costs the processor",
		duration: 800 * time.Millisecond, largest: 128 << 10, factor: 4, measure: measureOverhead,
	}.register()
}

// measureOverhead times what a machine's profile needs beside the echo. A link that
// is shaped by a token bucket lets a lone message through faster than a steady echo.
func measureOverhead(pair *mpi.Comm, size int, duration time.Duration, results row) (float64, error) {
	pattern := payload.New(size)
	steady, err := timeDrills(pair, duration/8, roundTripDrill(pair, pattern, size))
	if err != nil {
		return 0, err
	}
	trip := typical(steady[0])
	l := lone{pair: pair, rest: max(restTrips*trip, shortestRest), message: make([]byte, size), reply: make([]byte, size)}
	samples := min(max(int(duration.Seconds()*3/4/(3*l.rest+trip)), minBatches), mostLoneSamples)
	if _, err := oneWayDrill(pair, pattern, l.message, func(int) error { return l.sample() }).batch(pair, samples); err != nil {
		return 0, err
	}
	if pair.Rank() != client {
		return trip, nil
	}
	results.add("time", halved(l.trips), "s")
	results.add("send_time", l.sends, "s")
	results.add("interrupted_time", l.interruptions, "s")
	results.add("receive_time", l.receives, "s")
	return trip, payload.Check(l.reply, l.message)
}

// A lone is the timings of single messages, which the client takes.
type lone struct {
	pair           *mpi.Comm
	rest           float64
	message, reply []byte

	trips, sends, interruptions, receives []float64
}

// sample makes two round trips, each after a rest. The first is timed whole. In the
// second the client starts a send, rests, and then receives what has come meanwhile.
func (l *lone) sample() error {
	if l.pair.Rank() == server {
		echo := func() error {
			_, err := mpi.Recv(l.pair, l.message, client, tripTag)
			return cmp.Or(err, mpi.Send(l.pair, l.message, client, tripTag))
		}
		return cmp.Or(echo(), echo())
	}
	var send mpi.Request
	var tripErr, receiveErr error
	l.idle()
	l.time(&l.trips, func() { tripErr = rankLink{l.pair}.roundTrip(l.message, l.reply) })
	l.idle()
	l.time(&l.sends, func() { send = mpi.Isend(l.pair, l.message, server, tripTag) })
	l.interruptions = append(l.interruptions, l.idle().Seconds())
	l.time(&l.receives, func() { _, receiveErr = mpi.Recv(l.pair, l.reply, server, tripTag) })
	_, err := send.Wait()
	return cmp.Or(tripErr, receiveErr, err)
}

func (l *lone) time(samples *[]float64, f func()) {
	start := l.pair.Wtime()
	f()
	*samples = append(*samples, l.pair.Wtime()-start)
}

// idle keeps the core for the length of a rest, as a program that computes would,
// and returns how much of that the system took.
func (l *lone) idle() (taken time.Duration) {
	now := systemTime()
	for last := now(); last.Seconds() < l.rest; {
		next := now()
		if next-last > interruption {
			taken += next - last
		}
		last = next
	}
	return taken
}
