package main

import (
	"math"
	"math/rand/v2"
)

// A row adds the entries of row i. All matrices here have a dominant diagonal.
type row = func(i int, add func(j int, value float64))

// A kind makes a matrix of about so many rows, and returns how many it has.
type kind struct {
	name string
	make func(rows int) (int, row)
}

func kinds() []kind {
	return []kind{
		{"7-point", func(rows int) (int, row) { return stencil(rows, 1, 1) }},
		{"27-point", func(rows int) (int, row) { return stencil(rows, 3, 1) }},
		{"irregular", func(rows int) (int, row) { return stencil(rows, 3, 0.5) }},
		{"scattered", scattered},
	}
}

// stencil joins each point of a cube to those of its 26 neighbours that differ
// from it in at most so many coordinates. It keeps a share of those edges, at random.
func stencil(rows, coordinates int, share float64) (int, row) {
	side := int(math.Round(math.Cbrt(float64(rows))))
	return side * side * side, func(i int, add func(int, float64)) {
		for neighbor := range 27 {
			j, differ, inside := 0, 0, true
			for place, digit := 1, 1; digit < 27; place, digit = place*side, digit*3 {
				step := neighbor/digit%3 - 1
				at := i/place%side + step
				j, differ, inside = j+at*place, differ+step*step, inside && at >= 0 && at < side
			}
			if j == i && differ == 0 {
				add(i, 27)
			} else if chance := random(min(i, j), max(i, j)); inside && differ <= coordinates && chance < share {
				add(j, chance-1)
			}
		}
	}
}

// scattered has from 1 to 15 entries in a row, in any columns.
func scattered(rows int) (int, row) {
	return rows, func(i int, add func(int, float64)) {
		add(i, 27)
		for k := range int(15 * random(i, -1)) {
			add(int(float64(rows)*random(i, k)), -1)
		}
	}
}

// random returns a number in [0, 1) that depends only on i and j.
func random(i, j int) float64 {
	source := rand.NewPCG(uint64(i), uint64(j))
	source.Uint64()
	return float64(source.Uint64()>>11) / (1 << 53)
}
