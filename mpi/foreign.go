package mpi

import "github.com/parley-mpi/parley/internal/layout"

// These are C's integers that have half their size in external32, as the standard
// requires; a value that does not fit loses its high bits. In all else they are the
// types that they are defined as.
type (
	Long         = layout.Long
	UnsignedLong = layout.UnsignedLong
	WideChar     = layout.WideChar
)

// These hold floating-point numbers that Go lacks: those of IEEE 754 with 16 bytes,
// and C's long double. Each counts as one value, and is aligned to 16 bytes in a
// [Struct]. No built-in operation takes them.
type (
	Quad              = layout.Quad
	ComplexQuad       = layout.ComplexQuad
	LongDouble        = layout.LongDouble
	ComplexLongDouble = layout.ComplexLongDouble
)
