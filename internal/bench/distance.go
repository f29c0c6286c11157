package bench

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const distanceTime = time.Second

func init() {
	register("distance", test{
		group: communication, minRanks: 2, standard: distanceTime,
		summary: "echo from rank 0 to near and far ranks, on its own host and on others",
		size:    "the message that shows bandwidth (default 1MB)",
		prepare: prepareDistance,
	})
}

func prepareDistance(config Config, _ int) (measurement, error) {
	size, err := config.bytes(megabyte, minMessage, maxMessage)
	return config.holding(2, size, func(world *mpi.Comm, r *report.Report) error { return measureDistances(world, size, config, r) }), err
}

func measureDistances(world *mpi.Comm, size int, config Config, r *report.Report) error {
	hosts, err := hostNames(world)
	if err != nil {
		return err
	}
	peers := distantPeers(hosts)
	for i, peer := range peers {
		results := row{report: r, test: "distance", params: report.Params{"peer": peer, "remote": 0}}
		if hosts[peer] != hosts[0] {
			results.params["remote"] = 1
			if !config.Simulated {
				r.Notef("In the distance test, rank %d is on %s.", peer, hosts[peer])
			}
		}
		err := between(world, peer, func(pair *mpi.Comm) error {
			pattern, share := payload.New(size), config.duration(distanceTime)/time.Duration(len(peers))
			times, err := timeDrills(pair, share, roundTripDrill(pair, pattern, 0), roundTripDrill(pair, pattern, size))
			if err == nil {
				results.add("latency", halved(times[0]), "s")
				results.params = with(results.params, "bytes", size)
				results.addRate("bandwidth", float64(size), halved(times[1]), "B/s")
			}
			return err
		})
		if err != nil {
			return err
		}
		config.Progress(float64(i+1) / float64(len(peers)))
	}
	return nil
}

// distantPeers returns the first, middle and last of the other ranks on rank 0's host, and
// then those of the ranks elsewhere.
func distantPeers(hosts []string) (peers []int) {
	for _, remote := range []bool{false, true} {
		var ranks []int
		for rank, host := range hosts {
			if rank > 0 && (host != hosts[0]) == remote {
				ranks = append(ranks, rank)
			}
		}
		if n := len(ranks); n > 0 {
			peers = append(peers, ranks[0], ranks[n/2], ranks[n-1])
		}
	}
	return slices.Compact(peers)
}
