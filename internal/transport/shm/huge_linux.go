package shm

import (
	"math"
	"os"
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	hugePage = 2 << 20
	// worthCollapsing is the traffic after which a region gets a huge page.
	// By then its small pages have cost about as much as the change does.
	worthCollapsing = 8 * hugePage
	collapsed       = math.MinInt // in place of a region's traffic
	maxRegions      = 1 << 16
)

// hugePages moves buffers that are exposed again and again onto huge pages.
// The kernel pins each page that it copies across processes, and on small pages
// that takes longer than the copying. Memory that peers map gains less: it
// spreads evenly over the caches, and misses the TLB less often.
type hugePages struct {
	traffic map[transport.Address]int // bytes, by region
}

// note counts one use of buf, and returns how much of it is on huge pages.
func (h *hugePages) note(buf []byte, shared bool) (huge int) {
	if h.traffic == nil || len(h.traffic) > maxRegions {
		h.traffic = make(map[transport.Address]int)
	}
	start := addressOf(buf)
	end := start + transport.Address(len(buf))
	for region := start &^ (hugePage - 1); region < end; region += hugePage {
		n, before := int(min(end, region+hugePage)-max(start, region)), h.traffic[region]
		switch {
		case before == collapsed:
			huge += n
		case before+n < worthCollapsing:
			h.traffic[region] += n
		case populated(region, shared) && collapse(region):
			h.traffic[region] = collapsed
		default:
			h.traffic[region] = -16 * worthCollapsing // it may fill up; ask again much later
		}
	}
	return huge
}

// populated reports whether every page of a region already has memory of its
// own, so that a huge page will not grow the process. Mincore cannot tell: it
// counts pages that were only read, which all share one page of zeros.
// A page of a shared file has memory however it was touched.
func populated(region transport.Address, shared bool) bool {
	const present, exclusive = 1 << 63, 1 << 56
	wanted := uint64(present | exclusive)
	if shared {
		wanted = present
	}
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return false
	}
	defer pagemap.Close()
	entries := make([]uint64, hugePage/os.Getpagesize())
	_, err = pagemap.ReadAt(layout.Of(entries).Bytes(), int64(region)/int64(os.Getpagesize())*8)
	return err == nil && !slices.ContainsFunc(entries, func(e uint64) bool { return ^e&wanted != 0 })
}
