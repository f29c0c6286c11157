package layout

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
)

// A Signature identifies the sequence of basic types in a message, which is
// what sender and receiver must agree on. As in MPI, grouping does not count:
// float64, [3]float64 and struct{ X, Y float64 } share a signature. A basic
// type's signature is its [reflect.Kind]; that of a mixture is a hash.
type Signature uint32

// Untyped is the signature of [Packed], which matches every other.
const Untyped Signature = 0

const (
	padding           = uint64(reflect.Struct) // the kind of the gaps in a Go struct
	mixed   Signature = 1 << 31
)

func (s Signature) String() string {
	switch {
	case s == Untyped:
		return "packed bytes"
	case s&mixed != 0:
		return fmt.Sprintf("a struct (signature %08x)", uint32(s))
	}
	return reflect.Kind(s).String()
}

// Matches reports whether whole elements of one signature may be taken for the other.
func (s Signature) Matches(t Signature) bool { return s == t || s == Untyped || t == Untyped }

// A sequence is one value of a basic type, or several terms.
type sequence struct {
	terms    []term
	basic    reflect.Type // nil if there are terms, and for padding
	size     int
	external int // the size without padding
	values   int
	digest   uint64
	codec    codec // of a basic type
}

// A term is a sequence, repeated.
type term struct {
	of    *sequence
	count int
}

func (t term) size() int { return t.count * t.of.size }

// appendTerm appends t, or lengthens the last term if that repeats the same.
func appendTerm(terms []term, t term) []term {
	if t.count == 0 {
		return terms
	}
	if n := len(terms) - 1; n >= 0 {
		if last := terms[n].of; last == t.of || last.terms == nil && t.of.terms == nil && last.digest == t.of.digest && last.codec == t.of.codec {
			terms[n].count += t.count
			return terms
		}
	}
	return append(terms, t)
}

// join returns one term for all of these.
func join(terms []term) term {
	switch len(terms) {
	case 0:
		return term{of: new(sequence)}
	case 1:
		return terms[0]
	}
	s, d := &sequence{terms: slices.Clone(terms)}, digester{power: 1}
	for _, t := range terms {
		s.size += t.size()
		s.external += t.count * t.of.external
		s.values += t.count * t.of.values
		d.add(t)
	}
	s.digest = d.sum()
	return term{s, 1}
}

// prefix visits the terms that make up the first n bytes of s, repeated without
// end. It returns how many of the bytes are only part of a basic value.
func (s *sequence) prefix(n int, visit func(term)) (rest int) {
	visit(term{s, n / s.size})
	n %= s.size
	for _, t := range s.terms {
		if n < t.size() {
			return t.of.prefix(n, visit)
		}
		visit(t)
		n -= t.size()
	}
	return n
}

// A digester computes the digest of a sequence: the mean of its bytes' kinds in
// a prime field, where byte i has the weight radix^i. Repeating a sequence
// leaves that mean as it is, so neither counts nor grouping change a digest, and
// that of one basic type is its kind.
type digester struct {
	total uint64
	power uint64 // radix to the number of bytes so far; starts at 1
}

const (
	prime = 1<<61 - 1
	radix = 0x1b873593cc9e2d51
)

func (d *digester) add(t term) {
	next := multiply(d.power, raise(radix, uint64(t.size())))
	d.total = (d.total + multiply(t.of.digest, d.power+prime-next)) % prime
	d.power = next
}

func (d *digester) sum() uint64 { return multiply(d.total, raise(1+prime-d.power, prime-2)) }

// multiply takes factors below 2^62. It needs no division, since 2^61 is 1 in the field.
func multiply(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	x := high<<3 + low>>61 + low&prime
	if x = x>>61 + x&prime; x >= prime {
		x -= prime
	}
	return x
}

func raise(base, exponent uint64) uint64 {
	result := uint64(1)
	for ; exponent > 0; exponent /= 2 {
		if exponent%2 == 1 {
			result = multiply(result, base)
		}
		base = multiply(base, base)
	}
	return result
}

func signatureOf(digest uint64) Signature {
	if digest <= uint64(reflect.Complex128) {
		return Signature(digest)
	}
	return Signature(digest) | mixed
}

// Accepts reports whether d, which has the signature own, may receive a message
// of so many bytes with the signature sent. It may if the message's basic types
// are the first of its own.
func (d Data) Accepts(own, sent Signature, bytes int) bool {
	if own.Matches(sent) {
		return true
	}
	if d.plan == nil || !d.plan.Elem.Partial {
		return false
	}
	digest := digester{power: 1}
	rest := d.plan.types.of.prefix(bytes, digest.add)
	return rest == 0 && signatureOf(digest.sum()) == sent
}
