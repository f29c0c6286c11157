package coll

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// ErrMismatch is the cause of a collective whose ranks disagree.
var ErrMismatch = errors.New("ranks disagree")

// A stamp is what each message of a collective says of its sender's call. It
// travels as the envelope's Check.
type stamp uint64

// The fields of a stamp, by their lowest bit.
const (
	typeShift        = 0
	lengthShift      = engine.ShortTypeBits
	rootShift        = 37
	opShift          = 53
	nonblockingShift = 57
	kindShift        = 58
)

// Lengths and types from half of their field on are hashed into the upper half.
const (
	exactLengths = 1 << (rootShift - lengthShift - 1)
	exactTypes   = 1 << (lengthShift - typeShift - 1)
)

// notice is the stamp of a message that explains why its sender has given up.
const notice = stamp(engine.Notice)

func squeeze(n, exact uint64) stamp {
	if n >= exact {
		n = exact + n%(exact-1)
	}
	return stamp(n)
}

// stampOf returns the stamp of a call, without a type.
func stampOf(c *Call) stamp {
	root := c.Root
	if root < 0 {
		root = c.Rank
	}
	s := stamp(c.As)<<kindShift | stamp(c.Op)<<opShift | stamp(uint16(root))<<rootShift |
		squeeze(uint64(c.Bytes), exactLengths)<<lengthShift
	if c.Nonblocking {
		s |= 1 << nonblockingShift
	}
	return s
}

// counted reports whether all ranks give the same counts. Such a call has no
// root, so its stamp has a hash of them in that place.
func (k Kind) counted() bool { return k == Allgatherv || k == ReduceScatter }

// countsOf returns the part of a stamp that stands for these Offsets.
func countsOf(offsets []int) stamp {
	const multiplier = 0x9e3779b97f4a7c15 // odd, and carries every bit to the top
	var hash uint64
	for _, offset := range offsets {
		hash = (hash ^ hash>>32 + uint64(offset)) * multiplier
	}
	return stamp(hash>>(64-(opShift-rootShift))) << rootShift
}

func (s stamp) of(signature layout.Signature) stamp {
	return s | squeeze(uint64(signature), exactTypes)
}

func (s stamp) field(shift, next int) int { return int(s >> shift & (1<<(next-shift) - 1)) }

func (s stamp) kind() Kind    { return Kind(s >> kindShift) }
func (s stamp) call() string  { return s.kind().Name(s.field(nonblockingShift, kindShift) != 0) }
func (s stamp) op() kernel.Op { return kernel.Op(s.field(opShift, nonblockingShift)) }
func (s stamp) root() int     { return s.field(rootShift, opShift) }
func (s stamp) length() int   { return s.field(lengthShift, rootShift) }

func (s stamp) elements() string {
	t := s.field(typeShift, lengthShift)
	if t >= exactTypes {
		return fmt.Sprintf("a struct (signature %03x)", t-exactTypes)
	}
	return layout.Signature(t).String()
}

// Describe returns the call that a collective's message or receive belongs to,
// given its Check: for example "Bcast, root 0, float64".
func Describe(check uint64) string {
	s := stamp(check)
	if s == notice {
		return "a collective that has failed"
	}
	text := s.call()
	if s.kind().Rooted() {
		text += fmt.Sprintf(", root %d", s.root())
	}
	if s.kind() >= Dup { // the rest is not what the program gave
		return text
	}
	if s.op() != 0 {
		text += fmt.Sprintf(", %v", s.op())
	}
	if s.field(typeShift, lengthShift) != 0 {
		text += ", " + s.elements()
	}
	return text
}

// A party is one side of a disagreement.
type party struct {
	name  string
	stamp stamp
	bytes int // the call's length, or -1 if only the stamp tells
	piece int // the length of the message, or -1
}

// typed reports whether there are elements whose type counts.
func (p party) typed() bool {
	return p.stamp.field(typeShift, lengthShift) != 0 && (p.stamp.length() != 0 || p.piece != 0)
}

func (p party) length() string {
	switch n := p.stamp.length(); {
	case p.bytes >= 0:
		return fmt.Sprintf("%d bytes", p.bytes)
	case n < exactLengths:
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("another length of %d MiB or more", exactLengths>>20)
}

// disagreement returns the first thing on which two ranks differ, or nil.
func disagreement(they, we party) error {
	differ := func(verb string, theirs, ours any) error {
		return fmt.Errorf("%w: %s %s %v, but %s %s %v", ErrMismatch, they.name, verb, theirs, we.name, verb, ours)
	}
	a, b := they.stamp, we.stamp
	switch {
	case a.call() != b.call():
		return differ("called", a.call(), b.call())
	case a.root() != b.root() && !a.kind().counted():
		return differ("gave root", a.root(), b.root())
	case a.op() != b.op():
		return differ("gave operation", a.op(), b.op())
	case they.typed() && we.typed() && a.elements() != b.elements():
		return differ("gave elements of", a.elements(), b.elements())
	case a.length() != b.length():
		return differ("gave", they.length(), we.length())
	case we.piece >= 0 && they.piece != we.piece:
		return fmt.Errorf("%w: %s sent %d bytes, but %s expected %d", ErrMismatch, they.name, they.piece, we.name, we.piece)
	case a.root() != b.root():
		return fmt.Errorf("%w: %s and %s gave different counts with the same sum", ErrMismatch, they.name, we.name)
	}
	return nil
}
