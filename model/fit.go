package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// minPoints is the least that can support a piece, since any two points lie on a line.
	minPoints = 3
	// maxPoints bounds the search, whose cost is cubic.
	maxPoints = 512
	// tolerance is the relative difference between times that is not worth explaining.
	tolerance = 0.02
	// piecePenalty is the price of a piece, in units of variance times log(points). Schwarz's
	// criterion would charge 3, for alpha, beta and the break. That splits noisy lines, because
	// the break is chosen to suit the noise, and the noise is only an estimate.
	piecePenalty = 12
)

// ErrFlat reports times that do not grow with size, and so imply no rate.
var ErrFlat = errors.New("model: time does not grow with size")

// Fit returns the curve that explains the points best, in as many pieces as they show.
//
// It minimizes the squares of the relative errors, so that short times count as much as long
// ones, and adds a piece only if that explains more than noise would. A piece whose intercept
// would be negative goes through the origin. A piece too level to show a slope takes as its Beta
// the least time per unit of size among all the points.
//
// Fit needs 3 to 512 points of distinct sizes, in any order. Sizes must not be negative, and
// times must be positive.
func Fit(points []Point) (Curve, error) {
	s, err := newSeries(points)
	if err != nil {
		return nil, err
	}
	if !s.regress(0, len(points)).rises() {
		return nil, ErrFlat
	}
	noise := s.noise()
	price := piecePenalty * (noise*noise + tolerance*tolerance) * math.Log(float64(len(points)))
	cost := func(g segmentation) float64 { return g.squares + price*float64(len(g.curve)) }
	best := slices.MinFunc(s.segmentations(), func(a, b segmentation) int { return cmp.Compare(cost(a), cost(b)) })
	return best.curve, nil
}

// Refit returns the curve with the same ranges as c that is closest to other points. The curves
// of repeated measurements then show how sure each of c's figures is. Each range needs three points.
func (c Curve) Refit(points []Point) (Curve, error) {
	s, err := newSeries(points)
	if err != nil {
		return nil, err
	}
	refitted := make(Curve, len(c))
	for k, p := range c {
		i, _ := slices.BinarySearch(s.size, p.From)
		j, _ := slices.BinarySearch(s.size, math.Nextafter(p.To, math.Inf(1)))
		if j-i < minPoints {
			return nil, fmt.Errorf("model: %d points from size %g to %g; a piece takes %d", max(j-i, 0), p.From, p.To, minPoints)
		}
		refitted[k], _ = s.piece(i, j)
		refitted[k].From, refitted[k].To = p.From, p.To
	}
	return refitted, nil
}

func validate(sorted []Point) error {
	// Within these bounds no square or quotient in the fit overflows.
	const tiny, huge = 1e-30, 1e30
	inRange := func(x float64) bool { return tiny <= x && x <= huge }

	if len(sorted) < minPoints || len(sorted) > maxPoints {
		return fmt.Errorf("model: %d points; a fit takes %d to %d", len(sorted), minPoints, maxPoints)
	}
	for i, p := range sorted {
		switch {
		case p.Size != 0 && !inRange(p.Size):
			return fmt.Errorf("model: size %g is neither 0 nor between %g and %g", p.Size, tiny, huge)
		case !inRange(p.Time):
			return fmt.Errorf("model: time %g at size %g is not between %g and %g", p.Time, p.Size, tiny, huge)
		case i > 0 && p.Size == sorted[i-1].Size:
			return fmt.Errorf("model: size %g occurs twice", p.Size)
		}
	}
	return nil
}

// A series holds the points in order of size, as columns.
type series struct {
	size, time []float64
	weight     []float64 // proportional to 1/time², which makes errors relative
	cheapest   float64   // the least time per unit of size
}

func newSeries(points []Point) (*series, error) {
	sorted := slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Compare(a.Size, b.Size) })
	if err := validate(sorted); err != nil {
		return nil, err
	}
	s := &series{cheapest: math.Inf(1)}
	longest := slices.MaxFunc(sorted, func(a, b Point) int { return cmp.Compare(a.Time, b.Time) }).Time
	for _, p := range sorted {
		s.size = append(s.size, p.Size)
		s.time = append(s.time, p.Time)
		// Package stat takes weights for counts, so none may be less than 1.
		s.weight = append(s.weight, (longest/p.Time)*(longest/p.Time))
		if p.Size > 0 {
			s.cheapest = min(s.cheapest, p.Time/p.Size)
		}
	}
	return s, nil
}

// noise estimates the standard deviation of the times' relative errors, from how far each point
// lies off the line between its neighbours. The median leaves out the points beside a break.
func (s *series) noise() float64 {
	const deviationsPerMedian = 1.4826 // for the magnitude of a normal variable
	var misses []float64
	for i := 1; i < len(s.size)-1; i++ {
		share := (s.size[i] - s.size[i-1]) / (s.size[i+1] - s.size[i-1])
		left, right := (1-share)*s.time[i-1], share*s.time[i+1]
		// All three times carry noise, each in proportion to its size.
		scale := math.Hypot(s.time[i], math.Hypot(left, right))
		misses = append(misses, math.Abs(left+right-s.time[i])/scale)
	}
	slices.Sort(misses)
	return deviationsPerMedian * stat.Quantile(0.5, stat.Empirical, misses, nil)
}

// regress returns the unconstrained line through the points i to j-1.
func (s *series) regress(i, j int) Piece {
	alpha, beta := stat.LinearRegression(s.size[i:j], s.time[i:j], s.weight[i:j], false)
	return Piece{From: s.size[i], To: s.size[j-1], Alpha: alpha, Beta: beta}
}

// rises reports whether the line climbs by more than the tolerance over its range.
func (p Piece) rises() bool {
	return p.Beta*(p.To-p.From) > tolerance*math.Abs(p.Time(p.From))
}

// piece returns the line through the points i to j-1 that keeps the promises of a Piece, and
// the sum of its squared relative errors.
func (s *series) piece(i, j int) (p Piece, squares float64) {
	size, time, weight := s.size[i:j], s.time[i:j], s.weight[i:j]
	switch p = s.regress(i, j); {
	case !p.rises():
		p.Beta = s.cheapest
		p.Alpha = max(0, stat.Mean(time, weight)-p.Beta*stat.Mean(size, weight))
	case p.Alpha < 0:
		p.Alpha, p.Beta = stat.LinearRegression(size, time, weight, true)
	}
	for k, n := range size {
		miss := p.Time(n)/time[k] - 1
		squares += miss * miss
	}
	return p, squares
}

// A segmentation is a curve with the sum of its squared relative errors.
type segmentation struct {
	curve   Curve
	squares float64
}

// segmentations returns the closest curve of one piece, that of two pieces, and so on.
func (s *series) segmentations() []segmentation {
	// best[j][k] is the closest curve of k+1 pieces through the first j points.
	best := make([][]segmentation, len(s.size)+1)
	for j := minPoints; j < len(best); j++ {
		whole, squares := s.piece(0, j)
		best[j] = []segmentation{{Curve{whole}, squares}}
		for i := minPoints; i <= j-minPoints; i++ {
			last, squares := s.piece(i, j)
			for k, head := range best[i] {
				if k+1 == len(best[j]) {
					best[j] = append(best[j], segmentation{squares: math.Inf(1)})
				}
				if total := head.squares + squares; total < best[j][k+1].squares {
					best[j][k+1] = segmentation{append(slices.Clip(head.curve), last), total}
				}
			}
		}
	}
	return best[len(s.size)]
}
