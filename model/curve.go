// Package model describes measured performance with a few parameters.
//
// [Fit] reduces the times that an operation takes at several sizes to a [Curve]: straight lines
// t = alpha + beta*n, each over its own range of sizes. Sizes and times may be in any units.
package model

import (
	"math"
	"slices"
)

// A Point is the time that an operation took at one size.
type Point struct {
	Size, Time float64
}

// A Piece is the line t = Alpha + Beta*n, fitted to the sizes From to To inclusive.
type Piece struct {
	From, To float64
	Alpha    float64 // start-up time; never negative
	Beta     float64 // time for each unit of size; always positive
}

// Time returns the line's time at size n.
func (p Piece) Time(n float64) float64 { return p.Alpha + p.Beta*n }

// NHalf returns the size at which the line reaches half of its limiting rate, 1/Beta.
func (p Piece) NHalf() float64 { return p.Alpha / p.Beta }

// A Curve is one or more pieces in order of size.
type Curve []Piece

// Rate returns the asymptotic rate, which is that of the last piece. An earlier piece may be
// faster, as when its data fits in a cache.
func (c Curve) Rate() float64 { return 1 / c[len(c)-1].Beta }

// NHalf returns the least size at which the curve reaches half of its asymptotic rate.
//
// For one line that is Alpha/Beta. For several it need not be the last piece's figure: past a
// cache that piece has next to no start-up time, and half its rate was reached long before.
func (c Curve) NHalf() float64 { return c.reaches(2 / c.Rate()) }

// MeasuredNHalf is a steadier NHalf, for the points that c was fitted to, in order of size. For
// points on one line the two are equal.
//
// Rates can run beside half of the asymptotic one over decades of size, and the least noise then
// moves NHalf along them all. This is the geometric mean of the sizes at which the points first
// reach each rate from a quarter to three quarters of it. The curve stands in where they do not.
func (c Curve) MeasuredNHalf(points []Point) float64 {
	const steps = 100
	mean := 0.0
	for step := range steps {
		share := 0.25 + 0.5*(float64(step)+0.5)/steps
		cost := 1 / (share * c.Rate())
		excess := func(p Point) float64 { return p.Time - cost*p.Size }
		n := c.reaches(cost)
		if i := slices.IndexFunc(points, func(p Point) bool { return excess(p) <= 0 }); i > 0 {
			slow, fast := points[i-1], points[i]
			n = slow.Size + (fast.Size-slow.Size)*excess(slow)/(excess(slow)-excess(fast))
		}
		mean += math.Log(n) / steps
	}
	return math.Exp(mean)
}

// reaches returns the least size at which each unit of it costs at most the given time, which must
// exceed the last piece's Beta.
func (c Curve) reaches(cost float64) (n float64) {
	for i, p := range c {
		if p.Beta >= cost {
			continue
		}
		if n = p.Alpha / (cost - p.Beta); len(c) > 1 {
			n = max(n, p.From)
		}
		// A piece also stands for the unmeasured sizes up to the next one.
		if i+1 < len(c) && n < c[i+1].From {
			break
		}
	}
	return n
}
