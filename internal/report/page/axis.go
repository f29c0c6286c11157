package page

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxTicks is as many labels as fit across a phone.
const maxTicks = 6

// An Axis is one dimension of a chart. Its range and ticks follow from the points.
type Axis struct {
	Label string
	Unit  string // as for Quantity
	Log   bool   // a point that is not positive is then left out
}

func (a Axis) shows(x float64) bool {
	return math.Abs(x) < 1e100 && (!a.Log || x > 1e-100)
}

// label formats a value with no more digits than it needs.
func (a Axis) label(x float64) string {
	if x == math.Trunc(x) && 0 <= x && x < 1<<31 {
		switch a.Unit {
		case "B":
			return Size(int(x))
		case "":
			return strconv.Itoa(int(x))
		}
	}
	number, unit := scaled(x, a.Unit)
	if strings.Contains(number, ".") && !strings.Contains(number, "e") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number + unit
}

// A scale is an axis with a range.
type scale struct {
	Axis
	low, high float64
	ticks     []float64
}

// at returns how far along the scale x lies, from 0 to 100.
func (s scale) at(x float64) float64 {
	if s.Log {
		return 100 * math.Log(x/s.low) / math.Log(s.high/s.low)
	}
	return 100 * (x - s.low) / (s.high - s.low)
}

// fit returns a scale for values, of which there is at least one, and all of which the axis shows.
func (a Axis) fit(values []float64) scale {
	low, high := slices.Min(values), slices.Max(values)
	if !a.Log {
		return a.linear(low, high, !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) }))
	}
	margin := max(math.Pow(high/low, 0.04), math.Sqrt(2.5*low/high))
	s := scale{Axis: a, low: low / margin, high: high * margin}
	if a.Unit == "B" || !slices.ContainsFunc(values, notPowerOfTwo) {
		s.ticks = s.powers(2, 1)
		return s
	}
	if s.ticks = s.powers(10, 1, 2, 5); len(s.ticks) > maxTicks || s.high > 1e3*s.low {
		s.ticks = s.powers(10, 1)
	}
	return s
}

func notPowerOfTwo(x float64) bool {
	fraction, _ := math.Frexp(x)
	return fraction != 0.5
}

// powers returns the given multiples of the powers of base that lie on the scale.
// It skips powers if there are too many.
func (s scale) powers(base float64, multiples ...float64) []float64 {
	first, last := math.Log(s.low)/math.Log(base), math.Log(s.high)/math.Log(base)
	step := math.Ceil((last - first) / maxTicks)
	var ticks []float64
	for exponent := math.Floor(first/step) * step; exponent <= last; exponent += step {
		for _, m := range multiples {
			if x := m * math.Pow(base, exponent); s.low <= x && x <= s.high {
				ticks = append(ticks, x)
			}
		}
	}
	return ticks
}

// linear returns a scale from one round number to another, which includes zero.
func (a Axis) linear(low, high float64, whole bool) scale {
	low, high = min(low, 0), max(high, 0)
	if high-low < 1e-100 {
		high = 1
	}
	least := (high - low) / (maxTicks - 1)
	if whole && a.Unit != "%" {
		least = max(least, 1)
	}
	decade := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * decade
	for _, m := range []float64{5, 2, 1} {
		if m*decade >= least {
			step = m * decade
		}
	}
	first, last := math.Floor(low/step), math.Ceil(high/step)
	s := scale{Axis: a, low: first * step, high: last * step}
	for i := first; i <= last; i++ {
		s.ticks = append(s.ticks, i*step)
	}
	return s
}
