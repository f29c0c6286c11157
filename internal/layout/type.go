// Package layout describes the memory that a message comes from or goes to:
// its element [Type], the [Layout] that selects elements, and the [Data] that
// packs and unpacks them.
package layout

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

// A Signature identifies the sequence of basic types in a message, which is
// what sender and receiver must agree on. As in MPI, grouping does not count:
// float64, [3]float64 and struct{ X, Y float64 } share a signature. A basic
// type's signature is its [reflect.Kind]; that of a mixed struct is a hash.
type Signature uint32

const mixed Signature = 1 << 31

func (s Signature) String() string {
	if s&mixed != 0 {
		return fmt.Sprintf("a struct (signature %08x)", uint32(s))
	}
	return reflect.Kind(s).String()
}

// A Type is what a message needs to know of a Go element type.
type Type struct {
	Go        reflect.Type
	Size      int
	Signature Signature
	Kind      kernel.Kind // what reductions see; 0 for a mixed struct
	Err       error       // why values of this type cannot travel
	id        uintptr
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
	signature, err := signatureOf(t, "")
	if err != nil {
		err = fmt.Errorf("%v cannot travel as raw memory: %w", t, err)
	}
	return &Type{Go: t, Size: int(t.Size()), Signature: signature, Kind: kindOf(signature), Err: err}
}

// signatureOf returns the signature of t, which path names within the element.
func signatureOf(t reflect.Type, path string) (Signature, error) {
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128:
		return Signature(kind), nil
	case kind == reflect.Array:
		return signatureOf(t.Elem(), path)
	case kind == reflect.Struct:
		return structSignature(t, path)
	case path == "":
		return 0, fmt.Errorf("%v holds a pointer", t)
	default:
		return 0, fmt.Errorf("field %s (%v) holds a pointer", path[1:], t)
	}
}

func structSignature(t reflect.Type, path string) (Signature, error) {
	var (
		fields  []uint64
		last    Signature
		uniform = true
		filled  uintptr
	)
	for field := range t.Fields() {
		signature, err := signatureOf(field.Type, path+"."+field.Name)
		if err != nil {
			return 0, err
		}
		if size := field.Type.Size(); size > 0 {
			uniform = uniform && (filled == 0 || signature == last)
			last, filled = signature, filled+size
			fields = append(fields, uint64(field.Offset), uint64(size), uint64(signature))
		}
	}
	if uniform && filled == t.Size() {
		return last, nil
	}
	hash := fnv.New32a()
	err := binary.Write(hash, binary.LittleEndian, append(fields, uint64(t.Size())))
	return Signature(hash.Sum32()) | mixed, err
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
