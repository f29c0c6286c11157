//go:build linux || darwin

package butterfly

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/guard"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

// A bench hands out random operands that touch a guard page at one end.
type bench struct {
	*testing.T
	unit   *Unit
	sign   float64
	random *rand.Rand
	pages  [][]complex128
	cut    func([]complex128, int) []complex128
}

func onEachBench(t *testing.T, f func(b *bench)) {
	for _, set := range isa.Usable() {
		t.Run(string(set), func(t *testing.T) {
			b := &bench{T: t, random: rand.New(rand.NewPCG(1, 2))}
			for range 4 {
				b.pages = append(b.pages, guard.Make[complex128](t, 4096))
			}
			for _, b.sign = range []float64{-1, 1} {
				b.unit = NewUnit(set, b.sign)
				guard.AtEachEnd(func(cut func([]complex128, int) []complex128) {
					b.cut = cut
					// A hint must be harmless, even if it runs into the guard.
					b.unit.Prefetch(Matrix{b.pages[0], 700}, 5, 30, 100)
					f(b)
				})
			}
		})
	}
}

func (b *bench) operand(page, n int) []complex128 {
	x := b.cut(b.pages[page], n)
	for i := range x {
		x[i] = complex(b.random.Float64()-0.5, b.random.Float64()-0.5)
	}
	return x
}

// destination returns src if inPlace, and a copy of what it returns for the twin to write to.
func (b *bench) destination(src []complex128, inPlace bool) (got, want []complex128) {
	got = src
	if !inPlace {
		got = b.operand(1, len(src))
	}
	return got, slices.Clone(got)
}

func (b *bench) compare(got, want []complex128, what ...any) {
	b.Helper()
	for i := range want {
		if !(cmplx.Abs(got[i]-want[i]) < 1e-14) {
			b.Fatalf("%v, sign %v: element %d is %v, want %v", what, b.sign, i, got[i], want[i])
		}
	}
}

func TestTwinsFollowTheDefinition(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for _, r := range b.unit.Radices() {
			var x [MaxRadix]complex128
			copy(x[:], b.operand(0, r))
			want := make([]complex128, r)
			for k := range want {
				for j := range r {
					want[k] += x[j] * cmplx.Rect(1, b.sign*2*math.Pi*float64(j*k%r)/float64(r))
				}
			}
			dft(r, &x, b.unit.current)
			b.compare(x[:], want, "radix", r)
		}
	})
}

func TestPass(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for _, r := range b.unit.Radices() {
			for variant := range 4 * 9 {
				width, groups, inPlace := 1+variant/4, 1+variant%3, variant&1 != 0
				leg, group := width+1, r*(width+1)+2
				src := b.operand(0, (groups-1)*group+(r-1)*leg+width)
				got, want := b.destination(src, inPlace)
				var twiddles []complex128
				if variant&2 != 0 {
					twiddles = b.operand(2, groups*r)
					for g := range groups {
						twiddles[g*r] = 0.5
					}
				}
				passTwin(r, Legs{want, group, leg}, Legs{src, group, leg}, groups, width, twiddles, b.unit.current)
				b.unit.Pass(r, &Legs{got, group, leg}, &Legs{src, group, leg}, groups, width, twiddles)
				b.compare(got, want, "radix", r, "variant", variant)
			}
		}
	})
}

func TestPrimePass(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for variant, r := range []int{17, 19, 23, 29, 31, 37, 41, 43, 47, MaxPrime} {
			width, groups, inPlace := 1+variant*3%7, 1+variant%2, variant%3 == 0
			leg, group := width+1, r*(width+1)+2
			roots := make([]complex128, r)
			for k := range roots {
				roots[k] = cmplx.Rect(0.25, b.sign*2*math.Pi*float64(k)/float64(r))
			}
			src := b.operand(0, (groups-1)*group+(r-1)*leg+width)
			got, want := b.destination(src, inPlace)
			for i := range groups * width * r {
				first, k := i/r/width*group+i/r%width, i%r
				want[first+k*leg] = 0
				for j := range r {
					want[first+k*leg] += src[first+j*leg] * roots[j*k%r]
				}
			}
			table := b.unit.PrimeTable(r, roots)
			guarded := append(b.operand(3, len(table))[:0], table...)
			b.unit.Pass(r, &Legs{got, group, leg}, &Legs{src, group, leg}, groups, width, guarded)
			b.compare(got, want, "radix", r)
		}
	})
}

func TestSpread(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for _, r := range b.unit.Radices() {
			for width := 1; width < 10; width++ {
				rows, stride := 1+width%3, r*width+1
				src, twiddles := b.operand(0, rows*stride-1), b.operand(2, r*width)
				for i := range width {
					twiddles[i*r] = 0.5
				}
				table := b.unit.SpreadTwiddles(r, width, func(i, k int) complex128 { return twiddles[i*r+k] })
				guarded := append(b.operand(3, len(table))[:0], table...)
				got, want := b.destination(src, false)
				for i := range rows {
					spreadTwin(r, want[i*stride:], src[i*stride:], width, twiddles, b.unit.current)
				}
				b.unit.Spread(r, &Matrix{got, stride}, &Matrix{src, stride}, rows, width, guarded)
				b.compare(got, want, "radix", r, "width", width)
			}
		}
	})
}

func TestSpreadColumns(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for _, r := range b.unit.Radices() {
			for cols := b.unit.Lanes(); cols < 10; cols++ {
				width := 1 + cols%3
				n := r * width
				src, twiddles := Matrix{b.operand(0, n*(cols+1)-1), cols + 1}, b.operand(2, n)
				for i := range width {
					twiddles[i*r] = 0.5
				}
				table := b.unit.ColumnTwiddles(r, twiddles)
				guarded := append(b.operand(3, len(table))[:0], table...)
				got := b.operand(1, cols*(n+2)-2)
				want := slices.Clone(got)
				spreadColumnsTwin(r, Matrix{want, n + 2}, src, width, cols, twiddles, b.unit.current)
				b.unit.SpreadColumns(r, Matrix{got, n + 2}, src, width, cols, guarded)
				b.compare(got, want, "radix", r, "columns", cols)
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for shape := range 100 {
			rows, cols := 1+shape/10, 1+shape%10
			src := Matrix{b.operand(0, rows*(cols+1)-1), cols + 1}
			got := b.operand(1, cols*(rows+2)-2)
			want := slices.Clone(got)
			transposeTwin(Matrix{want, rows + 2}, src, rows, cols)
			b.unit.Transpose(Matrix{got, rows + 2}, src, rows, cols)
			b.compare(got, want, rows, cols)
		}
	})
}

func TestElementwise(t *testing.T) {
	onEachBench(t, func(b *bench) {
		for variant := range 80 {
			n, inPlace := variant/2, variant%2 == 0
			src, factors := b.operand(0, n), b.operand(2, n)
			got, want := b.destination(src, inPlace)
			multiplyTwin(want, src, factors)
			b.unit.Multiply(got, src, factors)
			b.compare(got, want, "Multiply", n)

			for _, width := range []int{3, 8} {
				fine, coarse := b.operand(2, width), b.operand(3, (n+width-1)/width)
				twistTwin(want, src, fine, coarse)
				b.unit.Twist(got, src, fine, coarse)
				b.compare(got, want, "Twist", n, width)
			}

			src, factors = b.operand(0, 2*n+1), b.operand(2, (n+1)/2)
			got, want = b.destination(src, inPlace)
			untangleTwin(want[:n], src[:n], factors)
			untangleTwin(want[n+1:], src[n+1:], factors)
			b.unit.Untangle(Matrix{got, n + 1}, Matrix{src, n + 1}, 2, n, factors)
			b.compare(got, want, "Untangle", n)
		}
	})
}
