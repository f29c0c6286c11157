package butterfly

import "math/cmplx"

// Each twin is the definition of the method of Unit that has its name.

func swap(x complex128) complex128 { return complex(imag(x), real(x)) }

func byParts(x, y complex128) complex128 { return complex(real(x)*real(y), imag(x)*imag(y)) }

func passTwin(radix int, dst, src Legs, groups, width int, twiddles []complex128, c *constants) {
	var x [MaxRadix]complex128
	legs := x[:radix]
	for g := range groups {
		for i := range width {
			for j := range legs {
				legs[j] = src.Data[g*src.Group+j*src.Leg+i]
			}
			dft(radix, &x, c)
			if twiddles != nil {
				multiplyTwin(legs, legs, twiddles[g*radix:][:radix])
			}
			for k, y := range legs {
				dst.Data[g*dst.Group+k*dst.Leg+i] = y
			}
		}
	}
}

// primeTwin is passTwin for a prime over LastShort.
func primeTwin(radix int, dst, src Legs, groups, width int, table []complex128, sign float64) {
	var sums, differences [MaxPrime / 2]complex128
	half, scale := radix/2, complex(real(table[0]), real(table[0]))
	for g := range groups {
		for i := range width {
			x, y := src.Data[g*src.Group+i:], dst.Data[g*dst.Group+i:]
			first, total := byParts(x[0], scale), x[0]
			for j := range half {
				a, b := x[(j+1)*src.Leg], x[(radix-j-1)*src.Leg]
				sums[j], differences[j] = a+b, byParts(swap(a-b), complex(-sign, sign))
				total += a + b
			}
			y[0] = byParts(total, scale)
			for k := range half {
				even, odd, roots := first, 0i, table[1+(k-k%primeBlock)*half+k%primeBlock:]
				for j := range half {
					w := roots[j*primeBlock]
					even += byParts(sums[j], complex(real(w), real(w)))
					odd += byParts(differences[j], complex(imag(w), imag(w)))
				}
				y[(k+1)*dst.Leg], y[(radix-k-1)*dst.Leg] = even+odd, even-odd
			}
		}
	}
}

func spreadTwin(radix int, dst, src []complex128, width int, twiddles []complex128, c *constants) {
	passTwin(radix, Legs{dst, radix, 1}, Legs{src, 1, width}, width, 1, twiddles, c)
}

func spreadColumnsTwin(radix int, dst, src Matrix, width, cols int, twiddles []complex128, c *constants) {
	for j := range cols {
		passTwin(radix, Legs{dst.From(j, 0).Data, radix, 1}, Legs{src.Data[j:], src.Stride, width * src.Stride}, width, 1, twiddles, c)
	}
}

func transposeTwin(dst, src Matrix, rows, cols int) {
	for i := range rows {
		for j := range cols {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}

func multiplyTwin(dst, src, factors []complex128) {
	for i, f := range factors {
		dst[i] = src[i] * f
	}
}

func twistTwin(dst, src, fine, coarse []complex128) {
	for g := 0; len(src) > 0; g++ {
		n := min(len(src), len(fine))
		for i, f := range fine[:n] {
			dst[i] = src[i] * f * coarse[g]
		}
		dst, src = dst[n:], src[n:]
	}
}

func untangleTwin(dst, src, factors []complex128) {
	for i, f := range factors {
		j := len(src) - 1 - i
		a, b := src[i], cmplx.Conj(src[j])
		even, odd := byParts(a+b, 0.5+0.5i), (a-b)*f
		dst[i], dst[j] = even+odd, cmplx.Conj(even-odd)
	}
}
