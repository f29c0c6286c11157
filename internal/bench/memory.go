package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	// STREAM's rules: the best of the passes but the first counts, and an array has at least a million elements.
	streamPasses, quickStreamPasses = 10, 4
	minStreamLength                 = 1_000_000

	chaseTime = time.Second
	// minChase fits in any first-level cache.
	minChase, maxChase = 16 << 10, 1 << 50
)

func init() {
	register("stream", test{
		group: computation, standard: time.Second,
		summary: "STREAM: the bandwidth of memory, to all ranks at once",
		size:    "the elements in an array on each rank (default: together, 4 times the caches)",
		prepare: func(config Config, _ int) (measurement, error) {
			n, err := config.count("the elements in an array", 0, 1, math.MaxInt)
			return func(world *mpi.Comm, r *report.Report) error { return measureStream(world, n, config, r) }, err
		},
	})
	register("memory-latency", test{
		group: computation, uses: 1, standard: chaseTime,
		summary: "the time of a load from each cache and from memory, on one core",
		size:    "the most memory to range over, such as 1GiB (default: 4 times the cache)",
		prepare: prepareChase,
	})
}

// streamLength returns the elements that each rank's arrays should have: n, unless that is 0.
func streamLength(world *mpi.Comm, n int, r *report.Report) (int, error) {
	room, err := hostmem.Survey(world)
	if err != nil {
		return 0, err
	}
	cache := node.LastCache()
	enough, err := mpi.AllreduceValue(world, max(cache.Beyond(room.RanksHere)/8, minStreamLength/room.RanksHere), mpi.Max)
	if err != nil {
		return 0, err
	}
	n = cmp.Or(n, min(enough, room.EachRank/2/24))
	if n < enough {
		r.Notef("The arrays of the stream test are below the %d elements that STREAM's rules ask for here, so caches may raise its figures.", enough)
	} else if !cache.Known {
		r.Notef("The system does not give the size of its cache, which the stream test took to be %s.", humanize.IBytes(node.AssumedCache))
	}
	return n, needRoom(world, 24*float64(n))
}

func measureStream(world *mpi.Comm, n int, config Config, r *report.Report) error {
	n, err := streamLength(world, n, r)
	if err != nil {
		return err
	}
	passes := streamPasses
	if config.Quick {
		passes = quickStreamPasses
	}
	// STREAM keeps figures from assembly apart from those of compiled loops.
	variants := []struct {
		test string
		set  isa.Set
	}{{"stream", isa.Go}, {"stream-tuned", isa.Usable()[0]}}
	stream := node.NewStream(n)
	for i, v := range variants {
		stream.Use(v.set)
		if err := timeStream(world, stream, n, passes, row{report: r, test: v.test, params: report.Params{"n": n}}); err != nil {
			return err
		}
		config.Progress(float64(i+1) / float64(len(variants)))
	}
	return stream.Check()
}

func timeStream(world *mpi.Comm, stream *node.Stream, n, passes int, results row) error {
	var rates [node.StreamKernels][]float64
	for range passes {
		for kernel := range node.StreamKernels {
			seconds, err := together(world, func() { stream.Run(kernel) })
			if err != nil {
				return err
			}
			rates[kernel] = append(rates[kernel], float64(kernel.Bytes()*n)*float64(world.Size())/seconds)
		}
	}
	for kernel := range node.StreamKernels {
		counted := rates[kernel][1:]
		results.addValue(kernel.String(), slices.Max(counted), counted, "B/s")
	}
	return nil
}

// together returns the seconds in which all the ranks get through some work. They include a
// barrier, since ranks that share a core would otherwise each find themselves fast.
func together(world *mpi.Comm, work func()) (float64, error) {
	if err := world.Barrier(); err != nil {
		return 0, err
	}
	start := world.Wtime()
	work()
	if err := world.Barrier(); err != nil {
		return 0, err
	}
	return mpi.AllreduceValue(world, max(world.Wtime()-start, world.Wtick()), mpi.Max)
}

func prepareChase(config Config, ranks int) (measurement, error) {
	asked, err := config.bytes(0, minChase, maxChase)
	if err != nil {
		return nil, err
	}
	return onRankZero(func(_ *mpi.Comm, config Config, r *report.Report) error {
		room, err := hostmem.Available()
		if err != nil {
			return err
		}
		enough := node.LastCache().Beyond(1)
		largest := cmp.Or(asked, min(enough, room/4))
		if largest > room/10*9 {
			return fmt.Errorf("the size is %.3g GB, and the host has room for %.3g GB", float64(largest)/1e9, 0.9*float64(room)/1e9)
		}
		if largest < enough {
			r.Notef("The memory-latency test ranged over less than four times the cache, so its latency may be partly the cache's.")
		}
		return measureChase(largest, config, r)
	})(config, ranks)
}

func measureChase(largest int, config Config, r *report.Report) (err error) {
	var sizes []int
	for size := minChase; size < largest; size *= 4 {
		sizes = append(sizes, size)
	}
	sizes = append(sizes, largest)
	var seconds []float64
	for i, size := range sizes {
		if seconds, err = node.Latency(size, config.duration(chaseTime)/time.Duration(len(sizes))); err != nil {
			return err
		}
		f := row{report: r, test: "memory-latency", params: report.Params{"bytes": size}}
		f.add("time", seconds, "s")
		f.add("cycles", scaled(clockRate(), seconds), "cycles")
		config.Progress(float64(i+1) / float64(len(sizes)))
	}
	row{report: r, test: "memory-latency"}.add("latency", seconds, "s")
	return nil
}
