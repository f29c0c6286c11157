//go:build unix

package main

// An answer says where a case of length n changes in[i], and to what. The zero answer is nowhere.
type answer struct {
	where func(n, i int) bool
	what  func(n, i int) float64
}

// value is what a rank has in out[i] before a case. Its in[i] holds the negative.
func value(rank, i int) float64 { return float64((rank+1)*1e7 + i) }

// sum adds the values of the first ranks.
func sum(ranks, i int) float64 { return (value(0, i) + value(ranks-1, i)) * float64(ranks) / 2 }

// share is the length of a rank's block, where they differ.
func share(n, rank int) int { return n - n*(rank%3)/3 }

func inBlock(n, i int) bool   { return i < n }
func inTwo(n, i int) bool     { return i < 2*n }
func inStruct(n, i int) bool  { return i < n/5*5 && (i%5 == 0 || i%5 == 2 || i%5 == 3) }
func inNested(n, i int) bool  { return i < n/16*16 && i%16 < 8 && i%16%3 < 2 }
func inIndexed(n, i int) bool { return i < n && uint32(i)*uint32(i)*2654435761>>31 == 1 }

func (r *runner) inAll(n, i int) bool { return i < r.size*n }

func from(rank int, where func(n, i int) bool) answer {
	return answer{where, func(_, i int) float64 { return value(rank, i) }}
}

func sumOf(ranks int, where func(n, i int) bool, offset func(n int) int) answer {
	return answer{where, func(n, i int) float64 { return sum(ranks, offset(n)+i) }}
}

func gathered(n, i int) float64 { return value(i/n, i%n) }

func (r *runner) dealt(n, i int) float64 { return value(i/n, r.rank*n+i%n) }

// negated is the answer of a case that takes its data from in.
func (a answer) negated() answer {
	return answer{a.where, func(n, i int) float64 { return -a.what(n, i) }}
}
