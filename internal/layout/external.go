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
func (d Data) PackExternal(t *Type, dst []byte) { d.convert(packing, t, dst) }

// UnpackExternal is the inverse of [Data.PackExternal]. It leaves padding alone.
func (d Data) UnpackExternal(t *Type, src []byte) { d.convert(unpacking, t, src) }

func (d Data) convert(way direction, t *Type, external []byte) {
	if d.size == 0 {
		return
	}
	v := conversion{way: way, external: external}
	if !d.Contiguous() {
		v.staging = make([]byte, batchBytes)
	}
	v.sequences(d, t.types.of)
}

// A conversion moves data to or from its external form.
type conversion struct {
	way      direction
	external []byte // what is left of it
	staging  []byte // for data that is not contiguous
}

// sequences converts d, which repeats s. Short sequences go in batches, one field at a time.
func (v *conversion) sequences(d Data, s *sequence) {
	if s.size > batchBytes {
		for at := 0; at < d.size; {
			for _, t := range s.terms {
				v.sequences(d.Slice(at, t.size()), t.of)
				at += t.size()
			}
		}
		return
	}
	for at, most := 0, batchBytes/s.size; at < d.size && s.external > 0; at += most * s.size {
		count := min(most, (d.size-at)/s.size)
		batch := d.Slice(at, count*s.size)
		native := batch.Bytes()
		if native == nil {
			if native = v.staging[:batch.size]; v.way == packing || s.terms != nil { // which may have padding to keep
				batch.Pack(native)
			}
		}
		if s.basic != nil {
			s.codec.convert(v.way, column{native, s.codec.width}, column{v.external, s.codec.external}, len(native)/s.codec.width)
		} else {
			v.fields(s, column{native, s.size}, column{v.external, s.external}, count)
		}
		if v.external = v.external[count*s.external:]; v.way == unpacking && !batch.Contiguous() {
			batch.Unpack(native)
		}
	}
}

// A column is values that lie a pitch apart.
type column struct {
	bytes []byte
	pitch int
}

func (c column) from(offset int) column { return column{c.bytes[offset:], c.pitch} }

// fields converts a column of so many of s.
func (v *conversion) fields(s *sequence, native, external column, rows int) {
	if c := s.codec; s.basic != nil {
		for i := range s.size / c.width {
			c.convert(v.way, native.from(i*c.width), external.from(i*c.external), rows)
		}
	}
	for _, t := range s.terms {
		if c := t.of.codec; t.of.basic != nil && t.count > rows { // the longer loop goes inside
			for i := range rows {
				c.convert(v.way, column{native.bytes[i*native.pitch:], c.width}, column{external.bytes[i*external.pitch:], c.external}, t.size()/c.width)
			}
		} else {
			for i := range t.count {
				v.fields(t.of, native.from(i*t.of.size), external.from(i*t.of.external), rows)
			}
		}
		native, external = native.from(t.size()), external.from(t.count*t.of.external)
	}
}

// convert does so for n numbers.
func (c codec) convert(way direction, native, external column, n int) {
	switch plain := c.external == c.width && c.width < quadSize && !c.bit; {
	case plain && way == packing:
		reorder(external, native, c.width, n)
	case plain:
		reorder(native, external, c.width, n)
	case way == packing:
		for i := range n {
			c.encode(external.bytes[i*external.pitch:], native.bytes[i*native.pitch:][:c.width])
		}
	default:
		for i := range n {
			c.decode(native.bytes[i*native.pitch:][:c.width], external.bytes[i*external.pitch:][:c.external])
		}
	}
}

// encode and decode convert one number of a type that needs more than another byte order.

func (c codec) encode(external, native []byte) {
	number := append(make([]byte, 0, quadSize), native...)
	if c.bit {
		number[0] = min(number[0], 1)
	} else if c.x87 {
		x87ToQuad(number)
	}
	flip(number)
	copy(external, number[c.width-c.external:])
}

func (c codec) decode(native, external []byte) {
	clear(native)
	for i := 0; i < c.width && c.signed && external[0] >= 0x80; i++ {
		native[i] = 0xff
	}
	copy(native[c.width-c.external:], external)
	if flip(native); c.x87 {
		quadToX87(native)
	}
}

// flip converts a number between native and big-endian order.
func flip(number []byte) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		slices.Reverse(number)
	}
}
