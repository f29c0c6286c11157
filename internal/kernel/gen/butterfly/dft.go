package main

import (
	"math"
	"math/big"
)

// precision is the number of bits in which factors are worked out, so that each
// constant is rounded only once, and alike on every machine.
const precision = 200

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(precision) }

func rounded(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// sincos returns the sine and cosine of k nths of a circle, by their series.
func sincos(k, n int) (sin, cos *big.Float) {
	angle, _ := exact(0).SetString("6.283185307179586476925286766559005768394338798750211641949889")
	angle.Mul(angle, exact(float64(k%n))).Quo(angle, exact(float64(n)))
	sums, power := [4]*big.Float{exact(0), exact(0), exact(0), exact(0)}, exact(1)
	for i := range 100 {
		sums[i%4].Add(sums[i%4], power)
		power.Mul(power, angle).Quo(power, exact(float64(i+1)))
	}
	return sums[1].Sub(sums[1], sums[3]), sums[0].Sub(sums[0], sums[2])
}

// A term is a value times a factor, and times a quarter turn if turned. The
// product is put off until it can ride in a fused multiply-add.
type term struct {
	value
	factor *big.Float
	turned bool
}

func whole(v value) term { return term{v, exact(1), false} }

func (t term) times(f *big.Float) term { return term{t.value, exact(0).Mul(t.factor, f), t.turned} }
func (t term) negated() term           { return t.times(exact(-1)) }
func (t term) size() float64           { return math.Abs(rounded(t.factor)) }
func (t term) isWhole() bool           { return !t.turned && near(rounded(t.factor), 1) }

func (t term) quarterTurn() term {
	if t.turned {
		t = t.negated()
	}
	t.turned = !t.turned
	return t
}

// plus returns a+b in one arithmetic instruction, by leaving the factor of one of them outside.
func (p *program) plus(a, b term) term {
	if !a.isWhole() && (b.isWhole() || b.size() > a.size()+1e-9) {
		a, b = b, a
	}
	if near(b.size(), 0) {
		return a
	}
	b.factor = exact(0).Quo(b.factor, a.factor)
	if a.turned {
		b = b.quarterTurn().negated()
	}
	text, forms := p.add, p.multiplyAdd
	if b.factor.Sign() < 0 {
		text, forms = p.subtract, p.multiplySubtract
	}
	switch {
	case b.turned:
		a.value = p.fused(forms, p.swapped(b.value), p.constant(constant{b.size(), true}), a.value)
	case near(b.size(), 1):
		a.value = p.do(text, a.value, b.value)
	default:
		a.value = p.fused(forms, b.value, p.constant(constant{b.size(), false}), a.value)
	}
	return a
}

// rotated returns t turned by k nths of a circle.
func (p *program) rotated(t term, k, n int) term {
	sin, cos := sincos(k, n)
	return p.plus(t.times(cos), t.quarterTurn().times(sin))
}

// butterfly transforms n values. It asks for each input, and gives up each
// output, at the moment that keeps the fewest in registers.
func (p *program) butterfly(n int, in func(j int) value, out func(k int, v value)) {
	p.dft(n, func(j int) term { return whole(in(j)) }, func(k int, t term) {
		// Input 0 is a whole term of every output, so plus has left no factor outside.
		if !t.isWhole() {
			panic("an output still has a factor")
		}
		out(k, t.value)
	})
}

func (p *program) dft(n int, in func(int) term, out func(int, term)) {
	first, coprime := split(n)
	if first == n {
		p.prime(n, in, out)
		return
	}
	// Coprime factors need no rotations between them (Good and Thomas).
	second := n / first
	middle := make([]term, n)
	for j2 := range second {
		p.dft(first, func(j1 int) term {
			if coprime {
				return in((j1*second + j2*first) % n)
			}
			return in(j1*second + j2)
		}, func(k1 int, t term) { middle[k1*second+j2] = t })
	}
	for k1 := range first {
		p.dft(second, func(j2 int) term {
			if coprime {
				return middle[k1*second+j2]
			}
			return p.rotated(middle[k1*second+j2], k1*j2, n)
		}, func(k2 int, t term) {
			k := k1 + first*k2
			if coprime {
				for k = k1; k%second != k2; {
					k += first
				}
			}
			out(k, t)
		})
	}
}

// split returns a factor of n, which is n if that is prime, and whether it is coprime to the rest.
func split(n int) (factor int, coprime bool) {
	prime := 2
	for n%prime != 0 {
		prime++
	}
	power := prime
	for n%(power*prime) == 0 {
		power *= prime
	}
	switch {
	case power < n:
		return power, true
	case n%8 == 0:
		return 4, false
	}
	return prime, false
}

// prime transforms by the definition, with inputs j and n-j taken together.
func (p *program) prime(n int, in func(int) term, out func(int, term)) {
	x0 := in(0)
	if n == 2 {
		x1 := in(1)
		out(0, p.plus(x0, x1))
		out(1, p.plus(x0, x1.negated()))
		return
	}
	sums, differences, total := make([]term, n/2+1), make([]term, n/2+1), x0
	for j := 1; j <= n/2; j++ {
		a, b := in(j), in(n-j)
		sums[j], differences[j] = p.plus(a, b), p.plus(a, b.negated())
		total = p.plus(total, sums[j])
	}
	out(0, total)
	for k := 1; k <= n/2; k++ {
		even, odd := x0, term{factor: exact(0)}
		for j := 1; j <= n/2; j++ {
			sin, cos := sincos(j*k, n)
			even, odd = p.plus(even, sums[j].times(cos)), p.plus(odd, differences[j].times(sin))
		}
		out(k, p.plus(even, odd.quarterTurn()))
		out(n-k, p.plus(even, odd.quarterTurn().negated()))
	}
}
