//go:build linux

// Limits prints, in the yardstick's form, the least that each of its cases could
// take on this machine. That is the sum of three things, each timed without Parley:
//
//   - for each round of messages, one hop of a cache line that both cores share;
//   - one copy of each byte, divided among the cores, within their own caches;
//   - for processes that outnumber the cores, the fewest switches that let all run.
//
// No library reaches it, since data that has changed must also cross between caches.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/mpi"
)

// A load is what one call of a case asks of the machine.
type load struct {
	name          string
	sizes         []int
	hops          int
	written, read int  // by all ranks, in messages
	per           int  // operations that the call counts as
	chain         bool // one rank must run for each, not all
}

func loads(p int) []load {
	sizes := []int{8, 4 << 10, 256 << 10, 4 << 20}
	var all []load
	if pair := []int{8, 256, 4 << 10, 64 << 10, 1 << 20, 16 << 20}; p == 2 {
		all = []load{
			{"echo", pair, 1, 1, 1, 1, false}, {"relay", pair[2:], 1, 1, 1, 1, false},
			{"stream", pair[:4], 2, 64, 64, 64, false}, {"strided", []int{8 << 10}, 1, 2, 2, 1, false},
		}
	} else {
		sizes = sizes[:3]
	}
	return append(all, []load{
		{"barrier", []int{0}, 1, 0, 0, 1, false}, {"split", []int{0}, 2, 0, 0, 1, false},
		{"halo", sizes, 2, 2 * p, p, 1, false}, {"bcast", sizes, 1, p - 1, 1, 1, true},
		{"allreduce", sizes, 1, p, p, 1, false},
		{"allgather", sizes, 1, p * p, p, 1, false}, {"alltoall", sizes, 1, p * p, p * p, 1, false},
	}...)
}

type probe struct {
	world *mpi.Comm
	cores int
	page  []atomic.Int64
	trips int64
}

// slowest returns the nanoseconds for one of so many calls of f by each of the first ranks.
func (p *probe) slowest(ranks, calls int, f func()) float64 {
	must(p.world.Barrier())
	var start time.Time
	for i := -calls / 4; i < calls && p.world.Rank() < ranks; i++ {
		if i == 0 {
			start = time.Now()
		}
		f()
	}
	elapsed := 0.0
	if p.world.Rank() < ranks {
		elapsed = float64(time.Since(start))
	} else {
		time.Sleep(20 * time.Millisecond) // to leave the cores alone
	}
	elapsed, err := mpi.AllreduceValue(p.world, elapsed, mpi.Max)
	must(err)
	return elapsed / float64(calls)
}

// hop bounces a count between two words that lie so far apart.
func (p *probe) hop(first, apart int) float64 {
	ping, pong := &p.page[first], &p.page[first+apart]
	return p.slowest(2, 1000, func() {
		if p.trips++; p.world.Rank() == 0 {
			ping.Store(p.trips)
			for pong.Load() != p.trips {
			}
		} else {
			for ping.Load() != p.trips {
			}
			pong.Store(p.trips)
		}
	}) / 2
}

// copying returns the time for the cores to fill some bytes from some others.
func (p *probe) copying(dst, src []byte) float64 {
	elapsed := p.slowest(p.cores, min(4+4<<20/(len(dst)+1), 1000), func() {
		for at := 0; at < len(dst); at += len(src) {
			n := min(len(src), len(dst)-at)
			kernel.Copy(dst[at:at+n], src[:n])
		}
	})
	if !bytes.HasPrefix(dst, src) {
		panic("wrong copy")
	}
	return elapsed
}

func (p *probe) measure(l load, size int) {
	var dst, src []byte
	if n := l.written * size / p.cores; p.world.Rank() < p.cores {
		dst, src = make([]byte, n), bytes.Repeat([]byte{1}, min(n, l.read*size))
	}
	ranks := p.world.Size()
	for range 3 {
		before := p.hop(0, 32)
		least := float64(l.hops)*p.hop(64, 1) + p.copying(dst, src)
		if turn := float64(ranks) / float64(p.cores); turn > 1 && p.world.Transport() != "goroutines" {
			one := p.slowest(ranks, 200, func() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }) / turn
			if least += one; !l.chain {
				least += one * (turn - 2)
			}
		}
		if after := p.hop(0, 32); p.world.Rank() == 0 {
			fmt.Printf("%s %d %d %.1f %.0f %.0f\n", l.name, ranks, size, least/float64(l.per), before, after)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	args := append(os.Args, "")
	file, err := os.OpenFile(args[1], os.O_RDWR, 0)
	must(err)
	page, err := unix.Mmap(int(file.Fd()), 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(err)
	stretch, err := strconv.ParseFloat(args[2], 64)
	must(err)
	mpi.Main(func(world *mpi.Comm) error {
		p := &probe{world: world, cores: min(runtime.NumCPU(), world.Size()), page: layout.As[atomic.Int64](page)}
		for _, l := range loads(world.Size()) {
			for _, size := range l.sizes {
				if l.name != "strided" {
					size = int(float64(size/8)*stretch) * 8
				}
				if strings.HasPrefix(l.name, args[3]) {
					p.measure(l, size)
				}
			}
		}
		return nil
	})
}
