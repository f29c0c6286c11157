package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

func TestCommunicationFigures(t *testing.T) {
	for name, metrics := range map[string][]string{
		"echo":        {"latency", "time", "clock_cost"},
		"distance":    {"latency", "bandwidth"},
		"exchange":    {"time", "bandwidth"},
		"streaming":   {"bandwidth", "message_rate"},
		"overlap":     {"overlap", "barrier_time", "transfer_time", "compute_time", "time"},
		"get":         {"time", "send_time"},
		"udp":         {"latency", "time"},
		"tcp":         {"bandwidth"},
		"collectives": {"barrier", "bcast", "gather", "alltoall", "allreduce"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := runJob(3, Config{Tests: []string{name}, Quick: true, Size: "100"})
			if err != nil {
				t.Fatal(err)
			}
			for _, metric := range metrics {
				if r.Select(name, metric) == nil {
					t.Errorf("no %s", metric)
				}
			}
			if name == "distance" && r.Select(name, "latency")[0].Params["bytes"] != 0 {
				t.Error("the latency of an empty message has a size")
			}
			wantSpreads(t, r)
		})
	}
}

func wantSpreads(t *testing.T, r *report.Report) {
	t.Helper()
	for _, x := range r.Results {
		if x.Samples == 0 || !slices.IsSorted([]float64{0, x.Min, x.Median, x.P99, math.MaxFloat64}) || !(x.Value >= 0) || math.IsInf(x.Value, 0) {
			t.Errorf("implausible %+v", x)
		}
	}
}

// In each drill, one rank's data is wrong in a single byte.
func TestDrillsSeeDamage(t *testing.T) {
	const size = 64
	for name, build := range map[string]func(pair *mpi.Comm, p *payload.Pattern) (drill, error){
		"round trip": func(pair *mpi.Comm, p *payload.Pattern) (drill, error) { return roundTripDrill(pair, p, size), nil },
		"exchange":   func(pair *mpi.Comm, p *payload.Pattern) (drill, error) { return exchangeDrill(pair, p, size), nil },
		"streaming": func(pair *mpi.Comm, p *payload.Pattern) (drill, error) {
			return streamingDrill(pair, p, 4, size/4), nil
		},
		"get": func(pair *mpi.Comm, p *payload.Pattern) (drill, error) {
			memory, window, err := mpi.WinAllocate[byte](pair, size)
			if err != nil {
				return drill{}, err
			}
			return getDrill(pair, p, window, memory), window.LockAll(0)
		},
	} {
		err := mpi.Run(2, func(pair *mpi.Comm) error {
			pattern := payload.New(size)
			pattern.Next(size)[size-4] ^= byte(pair.Rank())
			d, err := build(pair, pattern)
			if err == nil {
				_, err = timeDrills(pair, 0, d)
			}
			return err
		})
		if err == nil || !strings.Contains(err.Error(), "arrived damaged") {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestDrillTimesTheSlowestRank(t *testing.T) {
	const nap = 2 * time.Millisecond
	err := mpi.Run(3, func(world *mpi.Comm) error {
		times, err := timeDrills(world, 0, drill{run: func(int) error {
			time.Sleep(time.Duration(world.Rank()/2) * nap)
			return nil
		}})
		if err == nil && (len(times[0]) != minBatches || slices.Min(times[0]) < nap.Seconds()) {
			return fmt.Errorf("got times %v", times)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestLadderStopsOnASlowLinkUnlessAsked(t *testing.T) {
	for size, want := range map[string][]int{"": {8, 64, 512, 4096, 32768}, "300kB": {8, 64, 512, 4096, 32768, 262144, 300_000}} {
		l, err := Config{Size: size, Progress: func(float64) {}}.ladder(2<<20, 8, 700*time.Millisecond)
		var got []int
		stopped, failure := l.climb(func(size int, _ time.Duration) (float64, error) {
			got = append(got, size)
			return 0.05 + float64(size)/1e6, nil
		})
		if err := cmp.Or(err, failure); err != nil || !slices.Equal(got, want) || stopped != (size == "") {
			t.Errorf("size %q: got %v, stopped %t, error %v", size, got, stopped, err)
		}
	}
}

func TestOverlap(t *testing.T) {
	for _, c := range [][4]float64{{10, 10, 20, 0}, {10, 10, 10, 1}, {10, 10, 12.5, 0.75}, {10, 4, 11, 0.75}, {10, 10, 25, 0}, {10, 10, 9, 1}} {
		if got := overlap(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("overlap%v = %g, want %g", c[:3], got, c[3])
		}
	}
}

func TestDistantPeers(t *testing.T) {
	for hosts, want := range map[string][]int{"aa": {1}, "ab": {1}, "abab": {2, 1, 3}, "aaaaaabbccd": {1, 3, 5, 6, 8, 10}} {
		if got := distantPeers(strings.Split(hosts, "")); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", hosts, got, want)
		}
	}
}
