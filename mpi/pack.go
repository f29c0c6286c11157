package mpi

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
)

// Packed is a byte of what [Pack] makes. A message of them may be received as
// any type, and any message may be received as them.
type Packed = layout.Packed

// Pack appends the elements of buf to packed, as they would travel, and returns
// the longer slice.
func Pack(packed []Packed, buf Buffer) ([]Packed, error) {
	packed, room, err := extend("Pack", packed, buf, PackSize(buf))
	if err == nil {
		buf.data().Pack(room)
	}
	return packed, err
}

// Unpack fills buf from the start of packed, and returns the rest.
func Unpack(packed []Packed, buf Buffer) (rest []Packed, err error) {
	rest, taken, err := consume("Unpack", packed, buf, PackSize(buf))
	if err == nil {
		buf.data().Unpack(taken)
	}
	return rest, err
}

// PackSize returns the number of bytes that [Pack] appends for buf.
func PackSize(buf Buffer) int { return buf.memory.Len() }

// PackExternal is [Pack] in the standard's portable form, external32: each value
// of a basic type is big-endian, at its size in Go (but see [Long]), and there is no
// padding.
func PackExternal(packed []byte, buf Buffer) ([]byte, error) {
	packed, room, err := extend("PackExternal", packed, buf, PackExternalSize(buf))
	if err == nil {
		buf.data().PackExternal(buf.elem, room)
	}
	return packed, err
}

// UnpackExternal is [Unpack] for what [PackExternal] makes.
func UnpackExternal(packed []byte, buf Buffer) (rest []byte, err error) {
	rest, taken, err := consume("UnpackExternal", packed, buf, PackExternalSize(buf))
	if err == nil {
		buf.data().UnpackExternal(buf.elem, taken)
	}
	return rest, err
}

// PackExternalSize returns the number of bytes that [PackExternal] appends for buf.
func PackExternalSize(buf Buffer) int {
	if !buf.usable(false) {
		return 0
	}
	return buf.elem.ExternalSize(buf.memory.Len())
}

// extend lengthens packed by n bytes for buf, and returns those too.
func extend[B ~byte](call string, packed []B, buf Buffer, n int) (longer []B, room []byte, err error) {
	if err := buf.check(false); err != nil {
		return packed, nil, localError(call, err)
	}
	longer = slices.Grow(packed, n)[:len(packed)+n]
	return longer, layout.Of(longer[len(packed):]).Bytes(), nil
}

// consume takes n bytes for buf from the start of packed.
func consume[B ~byte](call string, packed []B, buf Buffer, n int) (rest []B, taken []byte, err error) {
	if err = buf.check(true); err == nil && n > len(packed) {
		err = fmt.Errorf("%w: it takes %d bytes, but only %d are left", ErrBuffer, n, len(packed))
	}
	if err != nil {
		return packed, nil, localError(call, err)
	}
	return packed[n:], layout.Of(packed[:n]).Bytes(), nil
}
