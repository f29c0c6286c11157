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
	unit = trimSuffix(unit, "/s", "/sec", "ps")
	if strings.HasSuffix(unit, "b") && unit == strings.ToLower(unit) && number > 0 {
		return 0, fmt.Errorf("%q could be bits or bytes: write it as 10Gbit/s or 10GB/s", text)
	}
	prefix := trimSuffix(unit, "bits", "bit")
	if prefix == unit {
		prefix = strings.TrimSuffix(unit, "b")
	}
	if prefix != unit {
		number /= 8
	} else if prefix = trimSuffix(unit, "bytes", "byte", "b"); prefix == unit && unit != "" {
		number = math.NaN()
	}
	if x := number * multiple(prefix); finite(x) && x > 0 {
		return x, nil
	}
	return 0, fmt.Errorf("%q is not a rate above zero, such as 10Gbit/s or 1.2MB/s", text)
}

func parseSize(text string) (float64, error) {
	number, unit := cutUnit(text)
	if x := number * multiple(trimSuffix(unit, "bytes", "byte", "b")); finite(x) && math.Abs(x-math.Round(x)) < 1e-3 {
		return math.Round(x), nil
	}
	return 0, fmt.Errorf("%q is not a whole number of bytes, such as 100 or 64KiB", text)
}

// ParseFlopRate reads operations a second from text such as 2.9Mflop/s or 5e10.
func ParseFlopRate(text string) (float64, error) {
	number, unit := cutUnit(text)
	if x := number * multiple(trimSuffix(unit, "flop/s", "flops")); finite(x) && x > 0 {
		return x, nil
	}
	return 0, fmt.Errorf("%q is not a rate above zero, such as 2.9Mflop/s or 5e10", text)
}

// ParseFactor reads how many times faster something is, from text such as 10, 0.5 or 100x.
func ParseFactor(text string) (float64, error) {
	const most = 1e9
	x, err := strconv.ParseFloat(strings.Trim(text, "xX× "), 64)
	if err != nil || !(1/most <= x && x <= most) {
		return 0, fmt.Errorf("want a factor from %g to %g, such as 10 or 0.5", 1/most, most)
	}
	return x, nil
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

// trimSuffix removes the first of the suffixes that unit has, in any case.
func trimSuffix(unit string, suffixes ...string) string {
	for _, suffix := range suffixes {
		if rest := len(unit) - len(suffix); rest >= 0 && strings.EqualFold(unit[rest:], suffix) {
			return unit[:rest]
		}
	}
	return unit
}

// multiple returns the value of a prefix such as M or Ki, and 1 for none, or NaN.
func multiple(prefix string) float64 {
	if prefix == "" {
		return 1
	}
	base := 1000.0
	letter, binary := strings.CutSuffix(strings.ToLower(prefix), "i")
	if binary {
		base = 1024
	}
	if power := strings.Index("kmgt", letter); len(letter) == 1 && power >= 0 {
		return math.Pow(base, float64(power+1))
	}
	return math.NaN()
}

// finite reports whether x is a number, and neither infinite nor negative.
func finite(x float64) bool { return x >= 0 && x <= math.MaxFloat64 }
