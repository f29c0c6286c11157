package tcp

import (
	"encoding/binary"
	"fmt"

	"github.com/parley-mpi/parley/internal/transport"
)

// On the wire a frame is this header, little-endian, and then its payload.
//
//	0        8      16   20    24      28    29       30    32
//	Context  Check  Tag  Size  length  Kind  goodbye  zero
const headerSize = 32

// maxPayload bounds the time for which one frame keeps its sender from others.
// Long messages go markedly slower when it is a power of two.
const maxPayload = 1_000_000

var order = binary.LittleEndian

func appendHeader(b []byte, h *transport.Header, length int) []byte {
	b = order.AppendUint64(b, h.Context)
	b = order.AppendUint64(b, h.Check)
	b = order.AppendUint64(b, uint64(uint32(h.Tag))|uint64(h.Size)<<32)
	return order.AppendUint64(b, uint64(length)|uint64(h.Kind)<<32)
}

// appendGoodbye appends the last header that a stream carries.
func appendGoodbye(b []byte) []byte {
	b = append(b, make([]byte, headerSize)...)
	b[len(b)-headerSize+29] = 1
	return b
}

// A decoder cuts a stream into the pieces of frames. It copies nothing, and so
// needs no more memory for a long frame than for a short one.
type decoder struct {
	piece        transport.Frame // the latest
	heardGoodbye bool
}

// decode sets d.piece from the start of in, and returns the bytes that follow.
// If ok is false, in holds no piece, and the rest must be given again with more.
func (d *decoder) decode(in []byte) (rest []byte, ok bool, err error) {
	f := &d.piece
	switch {
	case len(in) == 0:
		return in, false, nil
	case f.Missing > 0:
		n := min(len(in), f.Missing)
		d.proceed(in[:n])
		return in[n:], true, nil
	case d.heardGoodbye:
		return nil, false, fmt.Errorf("%d bytes came after the last frame", len(in))
	case len(in) < headerSize:
		return in, false, nil
	}
	length, goodbye := int(order.Uint32(in[24:])), in[29]
	switch {
	case uint(length) > maxPayload || goodbye > 1 || order.Uint16(in[30:]) != 0:
		return nil, false, fmt.Errorf("a frame has the malformed header %x", in[:headerSize])
	case goodbye == 1:
		d.heardGoodbye = true
		return d.decode(in[headerSize:])
	case len(in) < headerSize+min(length, transport.Indivisible):
		return in, false, nil
	}
	f.Context, f.Check = order.Uint64(in), order.Uint64(in[8:])
	f.Tag, f.Size, f.Kind = int32(order.Uint32(in[16:])), order.Uint32(in[20:]), in[28]
	n := min(len(in)-headerSize, length)
	f.Payload, f.Offset, f.Missing = in[headerSize:][:n], 0, length-n
	return in[headerSize+n:], true, nil
}

// proceed makes payload the next piece of the present frame.
func (d *decoder) proceed(payload []byte) {
	f := &d.piece
	f.Offset += len(f.Payload)
	f.Payload, f.Missing = payload, f.Missing-len(payload)
}
