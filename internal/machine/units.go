package machine

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ParseTime reads seconds from text such as 50us, 1.5 ms or 2e-6.
func ParseTime(text string) (float64, error) {
	number, unit := cutUnit(text)
	scale := map[string]float64{"": 1, "s": 1, "ms": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9, "ps": 1e12}[strings.ToLower(unit)]
	if x := number / scale; finite(x) {
		return x, nil
	}
	return 0, fmt.Errorf("%q is not a time such as 50us or 1.5ms", text)
}

// ParseRate reads bytes a second from text such as 10Gbit/s, 100Mbps, 1.2MB/s or 1e9.
func ParseRate(text string) (float64, error) {
	number, unit := cutUnit(text)
	for _, perSecond := range []string{"/s", "/S", "/sec", "ps", "PS"} {
		unit = strings.TrimSuffix(unit, perSecond)
	}
	if unit != strings.ToLower(unit) || !strings.HasSuffix(unit, "b") {
		if x := number * bytesIn(unit); finite(x) && x > 0 {
			return x, nil
		}
	} else if number > 0 {
		return 0, fmt.Errorf("%q could be bits or bytes: write it as 10Gbit/s or 10GB/s", text)
	}
	return 0, fmt.Errorf("%q is not a rate above zero, such as 10Gbit/s or 1.2MB/s", text)
}

// cutUnit returns the number that text begins with, or NaN, and the rest.
func cutUnit(text string) (number float64, unit string) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) && r != '.' })
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		number = math.NaN()
	}
	return number, strings.Join(strings.Fields(text[len(digits):]), "")
}

// bytesIn returns the size of a unit such as MB, KiB, Gbit or Gb, or NaN.
func bytesIn(unit string) float64 {
	size, lower := 1.0, strings.ToLower(unit)
	for _, name := range []string{"bytes", "byte", "bits", "bit", "b"} {
		if prefix, ok := strings.CutSuffix(lower, name); ok {
			if lower = prefix; strings.HasPrefix(name, "bit") || name == "b" && strings.HasSuffix(unit, "b") {
				size /= 8
			}
			if lower == "" {
				return size
			}
			base := 1000.0
			if lower, ok = strings.CutSuffix(lower, "i"); ok {
				base = 1024
			}
			if power := strings.Index("kmgt", lower); len(lower) == 1 && power >= 0 {
				return size * math.Pow(base, float64(power+1))
			}
			return math.NaN()
		}
	}
	if unit == "" {
		return 1
	}
	return math.NaN()
}

// finite reports whether x is a number, and neither infinite nor negative.
func finite(x float64) bool { return x >= 0 && x <= math.MaxFloat64 }
