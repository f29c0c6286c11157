// Package model describes measured performance with a few parameters.
//
// [Fit] reduces the times that an operation takes at several sizes to a [Curve]: straight lines
// t = alpha + beta*n, each over its own range of sizes. Sizes and times may be in any units.
package model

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
func (c Curve) NHalf() float64 {
	last := len(c) - 1
	cost := 2 * c[last].Beta // the time for each unit of size at half the rate
	for i, p := range c[:last] {
		if p.Beta >= cost {
			continue
		}
		// A piece also stands for the unmeasured sizes up to the next one.
		if n := p.Alpha / (cost - p.Beta); n < c[i+1].From {
			return max(n, p.From)
		}
	}
	if last == 0 {
		return c[0].NHalf()
	}
	return max(c[last].NHalf(), c[last].From)
}
