package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Quantity formats x to three significant digits, with its unit. Seconds, bytes, hertz, operations
// and rates take an SI prefix. The unit "%" shows a fraction as a percentage.
func Quantity(x float64, unit string) string {
	number, unit := scaled(x, unit)
	return number + unit
}

// scaled returns the two parts of a Quantity. The second includes any space between them.
func scaled(x float64, unit string) (number, suffix string) {
	if unit == "%" {
		return digits(100 * x), unit
	}
	if unit == "s" && 999.5 <= x && x < 1e15 { // nobody speaks of kiloseconds
		return humanize.Comma(int64(math.Round(x))), " s"
	}
	// Rounding comes first, for it may carry into the next prefix.
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	if size := math.Abs(x); takesPrefix(unit) && 1e-24 <= size && size < 1e24 {
		var prefix string
		x, prefix = humanize.ComputeSI(x)
		unit = prefix + unit
	}
	if unit != "" {
		unit = " " + unit
	}
	return digits(x), unit
}

func takesPrefix(unit string) bool {
	base, _, _ := strings.Cut(unit, "/")
	return base == "s" || unit == "B" || unit == "Hz" || unit == "flop" || strings.HasSuffix(unit, "/s") && base != "1"
}

// digits formats x with at least three significant digits.
func digits(x float64) string {
	size := math.Abs(x)
	if !(1e-3 <= size && size < 1e6) {
		return strconv.FormatFloat(x, 'g', 3, 64)
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(size)+1e-9))), 64)
}

// Size formats a number of bytes exactly.
func Size(n int) string {
	for _, unit := range []struct {
		bytes int
		name  string
	}{{1 << 30, "GiB"}, {1 << 20, "MiB"}, {1e6, "MB"}, {1 << 10, "KiB"}} {
		if n > 0 && n%unit.bytes == 0 {
			return fmt.Sprintf("%d %s", n/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%d B", n)
}
