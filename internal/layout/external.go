package layout

import (
	"encoding/binary"
	"slices"
)

// The external form is the standard's external32: each basic value in big-endian
// order, with no padding.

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

// External returns the layout that l has in a file of external form. Displacements in
// extents shrink with the types, and those in bytes stay. L must compile for elem, and
// what is returned counts only for its measures and places.
func (l *Layout) External(elem *Type) *Layout { return l.external(elem, make(map[*Layout]*Layout)) }

func (l *Layout) external(elem *Type, known map[*Layout]*Layout) *Layout {
	if e, ok := known[l]; ok {
		return e
	}
	p, _ := l.Compile(elem)
	switch size := p.Elem.ExternalSize(p.Size); {
	case size == p.Size:
		known[l] = l
	case l == nil || l.build == nil:
		known[l] = TypeFor[Packed]().Layout.Contiguous(size)
	default:
		members := make([]*Layout, len(l.members))
		for i, m := range l.members {
			members[i] = m.external(elem, known)
		}
		known[l] = derive(l.name, members, l.build)
	}
	return known[l]
}

// PackExternal stores d, which is whole elements of type t, in dst in external form.
func (d Data) PackExternal(t *Type, dst []byte) {
	d.eachBasic(t, func(values Data, c codec, piece []byte) {
		values.Pack(piece)
		dst = dst[c.encode(dst, piece):]
	})
}

// UnpackExternal is the inverse of [Data.PackExternal].
func (d Data) UnpackExternal(t *Type, src []byte) {
	d.eachBasic(t, func(values Data, c codec, piece []byte) {
		src = src[c.decode(piece, src):]
		values.Unpack(piece)
	})
}

// eachBasic visits each short stretch of d that holds numbers of one type, with as
// many spare bytes.
func (d Data) eachBasic(t *Type, visit func(values Data, c codec, spare []byte)) {
	if d.size == 0 {
		return
	}
	staging := make([]byte, min(d.size, 4096))
	term{t.types.of, d.size / t.types.of.size}.each(0, func(at int, t term) {
		for c, end := t.of.codec(), at+t.size(); at < end; at += len(staging) {
			n := min(len(staging), end-at)
			visit(d.Slice(at, n), c, staging[:n])
		}
	})
}

// each visits the terms of basic types in t, but not its padding, with their offsets.
func (t term) each(at int, visit func(at int, t term)) {
	if t.of.basic != nil {
		visit(at, t)
		return
	}
	for i := 0; i < t.count && t.of.terms != nil; i++ {
		for _, inner := range t.of.terms {
			inner.each(at, visit)
			at += inner.size()
		}
	}
}

// encode spoils native, and returns the length of its external form.
func (c codec) encode(external, native []byte) (n int) {
	for i := 0; i < len(native) && (c.x87 || c.bit); i += c.width {
		if c.bit {
			native[i] = min(native[i], 1)
		} else {
			x87ToQuad(native[i:])
		}
	}
	if reorder(native, c.width); c.external == c.width {
		return copy(external, native)
	}
	for number := range slices.Chunk(native, c.width) {
		n += copy(external[n:], number[c.width-c.external:])
	}
	return n
}

// decode fills native, and returns how much of external it has read.
func (c codec) decode(native, external []byte) (n int) {
	if c.external == c.width {
		n = copy(native, external)
	} else {
		for number := range slices.Chunk(native, c.width) {
			clear(number)
			for i := 0; i < c.width && c.signed && external[n] >= 0x80; i++ {
				number[i] = 0xff
			}
			n += copy(number[c.width-c.external:], external[n:])
		}
	}
	reorder(native, c.width)
	for i := 0; i < len(native) && c.x87; i += c.width {
		quadToX87(native[i:])
	}
	return n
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
