package layout

import (
	"encoding/binary"
	"reflect"
	"runtime"
)

// These are basic types of C and Fortran that Go lacks, or that have another form in
// external32. Package mpi describes them.
type (
	Long              int64
	UnsignedLong      uint64
	WideChar          int32
	Quad              [2]uint64
	ComplexQuad       [4]uint64
	LongDouble        [2]uint64
	ComplexLongDouble [4]uint64
)

const quadSize = 16

func isQuad(t reflect.Type) bool {
	return t == reflect.TypeFor[Quad]() || t == reflect.TypeFor[ComplexQuad]() || isLongDouble(t)
}

func isLongDouble(t reflect.Type) bool {
	return t == reflect.TypeFor[LongDouble]() || t == reflect.TypeFor[ComplexLongDouble]()
}

func externalSize(t reflect.Type) int {
	if t == reflect.TypeFor[Long]() || t == reflect.TypeFor[UnsignedLong]() || t == reflect.TypeFor[WideChar]() {
		return int(t.Size()) / 2
	}
	return int(t.Size())
}

// A codec says how the numbers of a basic type convert to external form.
type codec struct {
	width, external  int // of a number, of which a complex value has two
	signed, x87, bit bool
}

func codecOf(t reflect.Type) codec {
	size := int(t.Size())
	c := codec{width: size, signed: t == reflect.TypeFor[Long](), bit: t.Kind() == reflect.Bool}
	switch {
	case t.Kind() == reflect.Array:
		c.width, c.x87 = quadSize, runtime.GOARCH == "amd64" && isLongDouble(t)
	case t.Kind() >= reflect.Complex64:
		c.width /= 2
	}
	c.external = c.width * externalSize(t) / size
	return c
}

// An x87 number has the sign and exponent of a quad, above 64 bits of which the first
// is the one that a quad implies.

func x87ToQuad(x []byte) {
	fraction, top := binary.LittleEndian.Uint64(x)<<1, uint64(binary.LittleEndian.Uint16(x[8:]))
	binary.LittleEndian.PutUint64(x, fraction<<48)
	binary.LittleEndian.PutUint64(x[8:], top<<48|fraction>>16)
}

// quadToX87 rounds towards zero.
func quadToX87(x []byte) {
	low, high := binary.LittleEndian.Uint64(x), binary.LittleEndian.Uint64(x[8:])
	significand := (high<<16 | low>>48) >> 1
	if high>>48&0x7fff != 0 {
		significand |= 1 << 63
	}
	binary.LittleEndian.PutUint64(x, significand)
	binary.LittleEndian.PutUint64(x[8:], high>>48)
}
