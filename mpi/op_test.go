package mpi_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func onRanks(t *testing.T, size int, f func(c *mpi.Comm)) {
	t.Helper()
	if err := mpi.Run(size, func(c *mpi.Comm) error { f(c); return nil }); err != nil {
		t.Fatalf("%d ranks: %v", size, err)
	}
}

func TestMinLocAndMaxLoc(t *testing.T) {
	onRanks(t, 5, func(c *mpi.Comm) {
		me := c.Rank()
		mine := mpi.Loc[float64]{Value: float64(me % 2), Index: 10 - me}
		equal(value(mpi.AllreduceValue(c, mine, mpi.MinLoc)), mpi.Loc[float64]{Value: 0, Index: 6})
		equal(value(mpi.AllreduceValue(c, mine, mpi.MaxLoc)), mpi.Loc[float64]{Value: 1, Index: 7})
		if me == 1 || me == 2 {
			mine.Value = math.NaN()
		}
		for _, op := range []mpi.Op{mpi.MinLoc, mpi.MaxLoc} {
			equal(value(mpi.AllreduceValue(c, mine, op)).Index, 8)
		}

		type shortInt struct {
			value int16
			index int32
		}
		pairs := make([]shortInt, 5001) // long enough to be halved
		for i := range pairs {
			pairs[i] = shortInt{int16(-(i + me) % 5), int32(me)}
		}
		must(mpi.Allreduce(c, pairs, pairs, mpi.MinLoc))
		for i, pair := range pairs {
			equal(pair, shortInt{-4, int32(4 - i%5)})
		}
		type twoReals struct{ value, index float32 }
		equal(value(mpi.AllreduceValue(c, [1]twoReals{{1, float32(-me)}}, mpi.MaxLoc)), [1]twoReals{{1, -4}})
	})
}

func TestReduceLocalOnManyPaddedPairs(t *testing.T) {
	type pair struct {
		value        float64
		index, other int32
	}
	doubleInt := mpi.Struct([]int{1, 1}, []int{0, 8}, []mpi.Layout{mpi.TypeOf[float64](), mpi.TypeOf[int32]()})
	in, inout := make([]pair, 777), make([]pair, 777)
	for i := range in {
		in[i], inout[i] = pair{float64(i % 3), int32(i), 1}, pair{1, 400, 2}
	}
	must(mpi.ReduceLocal(mpi.ViewAt(in, 0, len(in), doubleInt), mpi.ViewAt(inout, 0, len(in), doubleInt), mpi.MaxLoc))
	for i, got := range inout {
		want := pair{1, 400, 2}
		if i%3 == 2 || i%3 == 1 && i < 400 {
			want.value, want.index = in[i].value, in[i].index
		}
		equal(got, want)
	}
}

func TestReduceLocal(t *testing.T) {
	x, minus := []int{1, 10, 2, 20}, mpi.OpFunc(func(a, b int) int { return a - b }, false)
	must(mpi.ReduceLocal(mpi.View(x, mpi.Vector(2, 1, 2)), mpi.View(x[1:], mpi.Vector(2, 1, 2)), minus))
	equalSlices(x, []int{1, -9, 2, -18})
	equal(minus.Commutative(), false)
	equal(mpi.Sum.Commutative(), true)
	fails(mpi.ReduceLocal(mpi.Slice(x), mpi.Slice(x), mpi.Sum), mpi.ErrBuffer, "are the same")
	fails(mpi.ReduceLocal(mpi.InPlace, mpi.Slice(x), mpi.Sum), mpi.ErrBuffer, "InPlace")
	fails(mpi.ReduceLocal(mpi.Slice(x[:2]), mpi.Slice(x[3:]), mpi.Sum), mpi.ErrTruncate)
}

func TestAPanicInAnOperationReachesTheCaller(t *testing.T) {
	onRanks(t, 4, func(c *mpi.Comm) {
		op := mpi.OpFunc(func(a, b int) int {
			if c.Rank() == 0 {
				panic("no such sum")
			}
			return a + b
		}, true)
		x := make([]int, 5000)
		for _, err := range []error{mpi.Allreduce(c, x, x, op), errorOf(mpi.Iallreduce(c, x, x, op).Wait())} {
			fails(err, pick(c.Rank() == 0, mpi.ErrOp, mpi.ErrMismatch), "panicked: no such sum")
		}
	})
}

// wild returns numbers of very different sizes.
func wild(seed, n int) []float64 {
	random, x := rand.New(rand.NewPCG(uint64(seed), 1)), make([]float64, n)
	for i := range x {
		x[i] = math.Ldexp(random.NormFloat64(), random.IntN(80)-40)
	}
	return x
}

func TestSumsHaveTheSameBitsWhateverTheTiming(t *testing.T) {
	const size = 7
	for _, n := range []int{50, 5000} {
		var first []float64
		for run := range uint64(4) {
			results := make([][]float64, size)
			err := mpi.Options{Shuffle: run}.Run(size, func(c *mpi.Comm) error {
				mpi.Force(c, int(run))
				x := wild(c.Rank(), n)
				results[c.Rank()] = x
				if run%2 == 0 {
					return mpi.Allreduce(c, x, x, mpi.Sum)
				}
				return errorOf(mpi.Iallreduce(c, x, x, mpi.Sum).Wait())
			})
			if err != nil {
				t.Fatal(err)
			}
			if first == nil {
				first = results[0]
			}
			for rank, x := range results {
				if !slices.Equal(x, first) {
					t.Errorf("run %d: rank %d has other bits", run, rank)
				}
			}
		}
	}
}

func trueSum(x []float64) float64 {
	sum := new(big.Float).SetPrec(2200)
	for _, v := range x {
		sum.Add(sum, big.NewFloat(v))
	}
	f, _ := sum.Float64()
	return f
}

func TestExactSum(t *testing.T) {
	const n = 2100 // more than a segment of accumulators
	for _, size := range []int{1, 2, 3, 6} {
		columns, all := make([][]float64, n), wild(99, 1000)
		for rank := range size {
			for i, v := range wild(rank, n) {
				columns[i] = append(columns[i], v)
			}
		}
		onRanks(t, size, func(c *mpi.Comm) {
			me := c.Rank()
			x, sums, prefixes, part := wild(me, n), make([]float64, 2*n), make([]float64, n), make([]float64, n/size)
			must(c.Allreduce(mpi.Slice(x), mpi.View(sums, mpi.Vector(n, 1, 2)), mpi.ExactSum))
			must(mpi.Scan(c, x, prefixes, mpi.ExactSum))
			must(c.ReduceScatterBlock(mpi.Slice(x), mpi.Slice(part), mpi.ExactSum))
			must(mpi.Reduce(c, x, x, mpi.ExactSum, size-1))
			for i, column := range columns {
				equal(sums[2*i], trueSum(column))
				equal(prefixes[i], trueSum(column[:me+1]))
				equal(part[i%len(part)], sums[2*(me*len(part)+i%len(part))])
				equal(x[i], pick(me == size-1, sums[2*i], column[me]))
			}
			share := all[me*me*len(all)/size/size : (me+1)*(me+1)*len(all)/size/size]
			equal(value(mpi.ExactTotal(c, share)), trueSum(all))
			equal(value(mpi.ExactTotal(c, []complex64{1e30 + 1i, 1 + 1e-30i, -1e30 - 1i})), complex(float32(size), float32(float64(size)*float64(float32(1e-30)))))
		})
	}
	onRanks(t, 3, func(c *mpi.Comm) {
		z := []complex64{math.MaxFloat32 + 1e20i, math.MaxFloat32 + 1i, -math.MaxFloat32 - 1e20i}[c.Rank()]
		equal(value(mpi.AllreduceValue(c, z, mpi.ExactSum)), math.MaxFloat32+1i)
	})
}
