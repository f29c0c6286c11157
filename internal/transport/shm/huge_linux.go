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
	maxRegions      = 1 << 16
)

// hugePages moves buffers that are exposed again and again onto huge pages.
// The kernel pins each page that it copies across processes, and on small pages
// that takes longer than the copying.
type hugePages struct {
	traffic map[transport.Address]int // bytes, by region
}

func (h *hugePages) note(buf []byte) {
	if h.traffic == nil || len(h.traffic) > maxRegions {
		h.traffic = make(map[transport.Address]int)
	}
	start := addressOf(buf)
	end := start + transport.Address(len(buf))
	for region := start &^ (hugePage - 1); region < end; region += hugePage {
		total := h.traffic[region] + int(min(end, region+hugePage)-max(start, region))
		switch {
		case total < worthCollapsing:
		case populated(region) && collapse(region):
			total = math.MinInt
		default:
			total = -16 * worthCollapsing // it may fill up; ask again much later
		}
		h.traffic[region] = total
	}
}

// populated reports whether every page of a region already has memory of its
// own, so that a huge page will not grow the process. Mincore cannot tell: it
// counts pages that were only read, which all share one page of zeros.
func populated(region transport.Address) bool {
	const present, exclusive = 1 << 63, 1 << 56
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return false
	}
	defer pagemap.Close()
	entries := make([]uint64, hugePage/os.Getpagesize())
	_, err = pagemap.ReadAt(layout.Of(entries).Bytes(), int64(region)/int64(os.Getpagesize())*8)
	return err == nil && !slices.ContainsFunc(entries, func(e uint64) bool { return ^e&(present|exclusive) != 0 })
}
