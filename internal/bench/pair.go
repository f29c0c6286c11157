package bench

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/mpi"
)

// between is called by every rank. Rank 0 and its peer call f, as the client and the server of a
// communicator of their own, and the others return at once.
func between(world *mpi.Comm, peer int, f func(pair *mpi.Comm) error) error {
	color := mpi.Undefined
	if world.Rank() == 0 || world.Rank() == peer {
		color = 0
	}
	pair, err := world.Split(color, 0)
	if pair == nil {
		return err
	}
	if err := f(pair); err != nil {
		return err
	}
	return pair.Free()
}

// A pairTest measures messages of a ladder of sizes between ranks 0 and 1.
type pairTest struct {
	name, summary string
	duration      time.Duration
	// The sizes are a factor apart, and usually end at the largest.
	largest, factor int
	// measure adds the results for one size, and returns the seconds of an operation.
	measure func(pair *mpi.Comm, size int, duration time.Duration, results row) (float64, error)
}

func (t pairTest) register() {
	t.largest, t.factor = cmp.Or(t.largest, 2<<20), cmp.Or(t.factor, 8)
	register(t.name, test{
		group: communication, minRanks: 2, uses: 2, standard: t.duration,
		summary: t.summary,
		size:    "the largest message (default " + strings.ReplaceAll(page.Size(t.largest), " ", "") + ")",
		prepare: t.prepare,
	})
}

func (t pairTest) prepare(config Config, _ int) (measurement, error) {
	sizes, err := config.ladder(t.largest, t.factor, t.duration)
	return config.holding(4, slices.Max(sizes.sizes), func(world *mpi.Comm, r *report.Report) error {
		return between(world, server, func(pair *mpi.Comm) error {
			stopped, err := sizes.climb(func(size int, duration time.Duration) (float64, error) {
				return t.measure(pair, size, duration, row{report: r, test: t.name, params: report.Params{"bytes": size}})
			})
			if stopped {
				r.Notef(stoppedNote, t.name)
			}
			return err
		})
	}), err
}

// oneWayDrill returns a drill whose data goes from the client's buffer to the server's.
func oneWayDrill(pair *mpi.Comm, pattern *payload.Pattern, buffer []byte, run func(i int) error) drill {
	var want []byte
	return drill{
		fresh: func() error {
			if want = pattern.Next(len(buffer)); pair.Rank() == client {
				copy(buffer, want)
			}
			return nil
		},
		run:   run,
		check: func(int) error { return payload.Check(buffer, want) },
	}
}

// roundTripDrill sends a message to the server and back.
func roundTripDrill(pair *mpi.Comm, pattern *payload.Pattern, size int) drill {
	message := make([]byte, size)
	return oneWayDrill(pair, pattern, message, func(int) error {
		if pair.Rank() == client {
			return rankLink{pair}.roundTrip(message, message)
		}
		_, err := mpi.Recv(pair, message, client, tripTag)
		return cmp.Or(err, mpi.Send(pair, message, client, tripTag))
	})
}

// holding refuses a measurement whose ranks have no room for so many copies of a message that the
// user has asked for. The usual sizes need little.
func (c Config) holding(copies, size int, measure measurement) measurement {
	if c.Size == "" {
		return measure
	}
	return func(world *mpi.Comm, r *report.Report) error {
		if err := needRoom(world, float64(copies)*float64(size)); err != nil {
			return err
		}
		return measure(world, r)
	}
}
