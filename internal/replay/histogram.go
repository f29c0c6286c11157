package replay

import "math"

// A histogram counts ratios, in bins of a few per cent from 1/256 to 256.
type histogram struct {
	bins  [16 << binBits]int32
	count int
}

// A bin is the exponent of a float64 and the first bits of its fraction.
const (
	binBits  = 5
	binShift = 52 - binBits
	firstBin = (1023 - 8) << binBits
)

func (h *histogram) add(ratio float64) {
	bin := int(int64(math.Float64bits(ratio))>>binShift) - firstBin
	h.bins[min(max(bin, 0), len(h.bins)-1)]++
	h.count++
}

// quantile returns the middle of the bin that holds it, or 1 if h is empty.
func (h *histogram) quantile(q float64) float64 {
	left := int(q * float64(h.count-1))
	for bin, n := range h.bins {
		if left -= int(n); left < 0 && h.count > 0 {
			return math.Float64frombits(uint64(firstBin+bin)<<binShift | 1<<(binShift-1))
		}
	}
	return 1
}
