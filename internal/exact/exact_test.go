package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/layout"
)

func sum[T float32 | float64](f *Format, x ...T) T {
	var total [1]T
	f.Narrow(layout.Of(total[:]), layout.Of(f.Total(layout.Of(x).Bytes(), 1)).Bytes())
	return total[0]
}

func TestSpecialValues(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, nan, minusZero := math.Inf(1), math.Float64frombits(0x7ff8<<48), math.Copysign(0, -1)
	for _, row := range [][]float64{ // the sum, and then the terms
		{0}, {0, 0, minusZero}, {minusZero, minusZero, minusZero}, {0, -1, 1, minusZero},
		{inf, inf, -huge}, {-inf, 1, -inf}, {nan, inf, -inf}, {nan, 1, math.NaN(), inf},
		{huge, huge, huge, -huge}, {inf, huge, 0x1p970}, {huge, huge, 0x1p970, -tiny}, {-inf, -huge, -huge, -huge},
		{tiny, huge, tiny, -huge}, {0x1p-1022, 0x1p-1022 - tiny, tiny}, {-3 * tiny, -tiny, -2 * tiny},
		{1, 1, 0x1p-53}, {1 + 0x1p-52, 1, 0x1p-53, tiny}, {1 + 0x1p-51, 1 + 0x1p-52, 0x1p-53}, {2, 2 - 0x1p-52, 0x1p-53},
	} {
		if got := sum(Float64, row[1:]...); math.Float64bits(got) != math.Float64bits(row[0]) {
			t.Errorf("the sum of %v is %v, want %v", row[1:], got, row[0])
		}
	}
}

func TestBinsGiveTheSameSum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, f := range []*Format{Float32, Float64} {
		one := uint64(1) << f.fraction
		for name, next := range map[string]func() uint64{
			"any finite":     func() uint64 { return random.Uint64N(f.infinity()) | random.Uint64()&f.sign() },
			"small":          func() uint64 { return random.Uint64N(3*one) | random.Uint64()&f.sign() },
			"one full bin":   func() uint64 { return 100*one - 1 },
			"largest":        func() uint64 { return f.infinity() - 1 | random.Uint64()&f.sign() },
			"negative zeros": f.sign,
			"both zeros":     func() uint64 { return random.Uint64() & f.sign() },
			"zeros and more": func() uint64 { return f.sign() | random.Uint64N(2)*one },
			"infinities":     func() uint64 { return f.infinity() - random.Uint64N(2) },
			"any":            func() uint64 { return random.Uint64N(f.sign()) },
		} {
			for lanes := 1; lanes <= 2; lanes++ {
				numbers, want := make([]byte, 5*binnedFrom*lanes*f.Size), make([]int64, lanes*f.Words())
				for i := range len(numbers) / f.Size {
					x := next()
					f.store(numbers[i*f.Size:], x)
					f.add(want[i%lanes*f.Words():], x)
				}
				got := f.Total(numbers, lanes)
				for at := 0; at < len(want); at += f.Words() {
					got, want := got[at:][:f.Words()], want[at:][:f.Words()]
					if carry(want[counts:]); !slices.Equal(got[negativeZeros:], want[negativeZeros:]) || f.round(got) != f.round(want) {
						t.Errorf("%s, %d bytes in %d lanes: the sums differ", name, f.Size, lanes)
					}
				}
			}
		}
	}
}

func TestWidenAndNarrowKeepEveryNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	want, got := make([]float64, 1001), make([]float64, 1001)
	for i := range want {
		want[i] = math.Ldexp(2*random.Float64()-1, random.IntN(2100)-1076)
	}
	wide := layout.Of(make([]int64, len(want)*Float64.Words())).Bytes()
	Float64.Widen(wide, layout.Of(want))
	if Float64.Narrow(layout.Of(got), wide); !slices.Equal(got, want) {
		t.Error("the numbers changed")
	}
}

func TestSumsAreCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var (
			doubles []float64
			singles []float32
			scale   = random.IntN(2100) - 1076
			want    = [2]*big.Float{new(big.Float).SetPrec(2300), new(big.Float).SetPrec(2300)}
		)
		for range 1 + random.IntN(6) {
			// Short significands make ties.
			m, below := 2*random.Float64()-1, random.IntN(70)
			if random.IntN(2) == 0 {
				m = math.Round(4*m) / 4
			}
			d, s := math.Ldexp(m, scale-below), float32(math.Ldexp(m, max(min(scale/7, 127), -150)-below/2))
			doubles, singles = append(doubles, d), append(singles, s)
			want[0].Add(want[0], big.NewFloat(d))
			want[1].Add(want[1], big.NewFloat(float64(s)))
		}
		if want, _ := want[0].Float64(); sum(Float64, doubles...) != want {
			t.Fatalf("the sum of %v is %v, want %v", doubles, sum(Float64, doubles...), want)
		}
		if want, _ := want[1].Float32(); sum(Float32, singles...) != want {
			t.Fatalf("the sum of %v is %v, want %v", singles, sum(Float32, singles...), want)
		}
	}
}
