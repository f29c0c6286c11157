package layout

import (
	"encoding/binary"
	"reflect"
	"slices"
)

// The external form is the standard's external32: each basic value in big-endian
// order at its own size, with no padding.

// ExternalSize returns the size in external form of n packed bytes, which are
// whole elements of type t.
func (t *Type) ExternalSize(n int) int {
	if n == 0 {
		return 0
	}
	return n / t.types.of.size * t.types.of.external
}

// InternalSize returns the packed size of the whole elements of type t that n
// bytes in external form hold.
func (t *Type) InternalSize(n int) int {
	if n == 0 || t.Size == 0 {
		return 0
	}
	return n / t.ExternalSize(t.Size) * t.Size
}

// PackExternal stores d, which is whole elements of type t, in dst in external form.
func (d Data) PackExternal(t *Type, dst []byte) {
	d.eachBasic(t, func(values Data, width int) {
		values.Pack(dst[:values.size])
		reorder(dst[:values.size], width)
		dst = dst[values.size:]
	})
}

// UnpackExternal is the inverse of [Data.PackExternal].
func (d Data) UnpackExternal(t *Type, src []byte) {
	var staging [1024]byte
	d.eachBasic(t, func(values Data, width int) {
		for at := 0; at < values.size; at += len(staging) {
			piece := staging[:copy(staging[:], src[at:values.size])]
			reorder(piece, width)
			values.Slice(at, len(piece)).Unpack(piece)
		}
		src = src[values.size:]
	})
}

// eachBasic visits each stretch of d that holds numbers of one width.
func (d Data) eachBasic(t *Type, visit func(values Data, width int)) {
	if d.size > 0 {
		d.eachIn(term{t.types.of, d.size / t.types.of.size}, 0, visit)
	}
}

func (d Data) eachIn(t term, at int, visit func(Data, int)) {
	switch s := t.of; {
	case s.terms != nil:
		for range t.count {
			for _, inner := range s.terms {
				d.eachIn(inner, at, visit)
				at += inner.size()
			}
		}
	case s.basic == nil: // padding
	case s.basic.Kind() == reflect.Array:
		visit(d.Slice(at, t.size()), quadSize)
	case s.basic.Kind() >= reflect.Complex64:
		visit(d.Slice(at, t.size()), s.size/2)
	default:
		visit(d.Slice(at, t.size()), s.size)
	}
}

// reorder converts numbers of this width between native and big-endian order.
func reorder(b []byte, width int) {
	for x := b; width > 1 && len(x) > 0; x = x[width:] {
		switch width {
		case 2:
			binary.BigEndian.PutUint16(x, binary.NativeEndian.Uint16(x))
		case 4:
			binary.BigEndian.PutUint32(x, binary.NativeEndian.Uint32(x))
		case 8:
			binary.BigEndian.PutUint64(x, binary.NativeEndian.Uint64(x))
		case quadSize:
			if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
				slices.Reverse(x[:width])
			}
		}
	}
}
