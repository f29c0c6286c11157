// Package layout describes the memory that a message comes from or goes to:
// its element [Type], the [Layout] that selects elements, and the [Data] that
// packs and unpacks them.
package layout

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Packed is a byte of a message that has no type.
type Packed byte

// A Type is what a message needs to know of a Go element type.
type Type struct {
	Go        reflect.Type
	Size      int
	Signature Signature
	Kind      kernel.Kind // what reductions see; 0 for a mixed struct
	Err       error       // why values of this type cannot travel
	Layout    *Layout     // of one element; nil unless TypeFor gave the type

	// Partial marks the type of a layout that mixes several. It stands for the
	// packed form of one instance, and a message may end inside it.
	Partial bool

	types term
	id    uintptr
}

// MayHold reports whether values of type u can be expected in memory of type t.
// Bytes and mixed structs may hold anything.
func (t *Type) MayHold(u *Type) bool {
	return t.Signature.Matches(u.Signature) || t.Kind == kernel.Uint8 || t.Signature&mixed != 0
}

// These two only remember the answers of describe, which never change.
// A look-up in recent takes a tenth of the time of one in described.
var (
	recent    [256]atomic.Pointer[Type]
	described sync.Map // typeID to *Type
)

// TypeFor describes T. Only the first call for a type allocates.
func TypeFor[T any]() *Type { return typeOf((*T)(nil)) }

func typeOf(pointer any) *Type {
	id := typeID(pointer)
	slot := &recent[id/32%uintptr(len(recent))]
	if t := slot.Load(); t != nil && t.id == id {
		return t
	}
	return recall(pointer, slot)
}

func recall(pointer any, slot *atomic.Pointer[Type]) *Type {
	id := typeID(pointer)
	known, ok := described.Load(id)
	if !ok {
		t := describe(reflect.TypeOf(pointer).Elem())
		t.id = id
		known, _ = described.LoadOrStore(id, t)
	}
	slot.Store(known.(*Type))
	return known.(*Type)
}

func describe(t reflect.Type) *Type {
	types, err := basicsOf(t, "")
	d := &Type{Go: t, Size: int(t.Size()), Layout: &Layout{name: func() string { return fmt.Sprintf("TypeOf[%v]", t) }}, types: types}
	if err != nil {
		d.Err = fmt.Errorf("%v cannot travel as raw memory: %w", t, err)
		d.Layout.err = d.Err
		return d
	}
	d.Signature = signatureOf(types.of.digest)
	d.Kind = kindOf(d.Signature)
	align := t.Align()
	if s := types.of; s.basic == t && t.Kind() == reflect.Array {
		align = quadSize
	}
	d.Layout.plans.Store(&compiled{plan: *d.densePlan(align)})
	return d
}

// basicsOf returns the basic types in t, which path names within the element.
func basicsOf(t reflect.Type, path string) (term, error) {
	switch kind, size := t.Kind(), int(t.Size()); {
	case kind <= reflect.Complex128 || isQuad(t):
		s := &sequence{basic: t, size: size, external: externalSize(t), values: 1, digest: uint64(kind), codec: codecOf(t)}
		if t == reflect.TypeFor[Packed]() {
			s.digest = uint64(Untyped)
		} else if kind == reflect.Array {
			s.digest = padding + uint64(size)
		}
		return term{s, 1}, nil
	case kind == reflect.Array:
		types, err := basicsOf(t.Elem(), path)
		types.count *= t.Len()
		return types, err
	case kind == reflect.Struct:
		return fieldsOf(t, path)
	case path == "":
		return term{}, fmt.Errorf("%v holds a pointer", t)
	default:
		return term{}, fmt.Errorf("field %s (%v) holds a pointer", path[1:], t)
	}
}

// fieldsOf is basicsOf for a struct. Its padding travels with it, and so counts
// as a type.
func fieldsOf(t reflect.Type, path string) (term, error) {
	var (
		terms []term
		end   uintptr
		gap   = &sequence{size: 1, digest: padding}
	)
	for field := range t.Fields() {
		types, err := basicsOf(field.Type, path+"."+field.Name)
		if err != nil {
			return term{}, err
		}
		terms = appendTerm(appendTerm(terms, term{gap, int(field.Offset - end)}), types)
		end = field.Offset + field.Type.Size()
	}
	return join(appendTerm(terms, term{gap, int(t.Size() - end)})), nil
}

// Pair returns the basic types of a mixture that repeats one value of each of two,
// and otherwise nil.
func (t *Type) Pair() (first, second reflect.Type) {
	terms := t.types.of.terms
	if len(terms) != 2 || terms[0].count != 1 || terms[1].count != 1 || terms[1].of.basic == nil {
		return nil, nil
	}
	return terms[0].of.basic, terms[1].of.basic
}

// PairSize returns the packed size of the two values of a [Type.Pair].
func (t *Type) PairSize() int { return t.types.of.size }

// Mixture is the Go type that errors name for a [Type] that is Partial.
type Mixture struct{}

// elem returns the element type of a layout with these basic types.
func (t term) elem() *Type {
	if t.of.basic != nil {
		return typeOf(reflect.New(t.of.basic).Interface())
	}
	return &Type{Go: reflect.TypeFor[Mixture](), Size: t.size(), Signature: signatureOf(t.of.digest), Partial: true, types: t}
}

func kindOf(s Signature) kernel.Kind {
	signed, unsigned := kernel.Int64, kernel.Uint64
	if ^uint(0)>>32 == 0 {
		signed, unsigned = kernel.Int32, kernel.Uint32
	}
	return map[reflect.Kind]kernel.Kind{
		reflect.Bool: kernel.Bool, reflect.Int: signed, reflect.Uint: unsigned, reflect.Uintptr: unsigned,
		reflect.Int8: kernel.Int8, reflect.Int16: kernel.Int16, reflect.Int32: kernel.Int32, reflect.Int64: kernel.Int64,
		reflect.Uint8: kernel.Uint8, reflect.Uint16: kernel.Uint16, reflect.Uint32: kernel.Uint32, reflect.Uint64: kernel.Uint64,
		reflect.Float32: kernel.Float32, reflect.Float64: kernel.Float64,
		reflect.Complex64: kernel.Complex64, reflect.Complex128: kernel.Complex128,
	}[reflect.Kind(s)]
}
