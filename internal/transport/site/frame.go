//go:build site

package site

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A parcel is a run of frames: each a header, and a payload padded to a whole
// number of words. All ranks have the same byte order.
type header struct {
	context, check uint64
	tag            int32
	size           uint32
	length         uint16 // of the payload in this parcel
	kind           uint8
	missing        uint32 // bytes of payload that travel in bulk
}

const headerSize = 32

func padded(length int) int { return (length + 7) &^ 7 }

// appendFrame needs parcel to have the capacity.
func appendFrame(parcel []byte, h *transport.Header, payload layout.Data, missing int) []byte {
	frame := parcel[len(parcel):][:headerSize+padded(payload.Len())]
	layout.As[header](frame)[0] = header{h.Context, h.Check, h.Tag, h.Size, uint16(payload.Len()), h.Kind, uint32(missing)}
	payload.Pack(frame[headerSize:][:payload.Len()])
	return parcel[:len(parcel)+len(frame)]
}

// cutFrame sets f to the first frame of a parcel, unless that is malformed.
func cutFrame(parcel []byte, f *transport.Frame) (rest []byte, ok bool) {
	if len(parcel) < headerSize {
		return nil, false
	}
	h := &layout.As[header](parcel)[0]
	end := headerSize + padded(int(h.length))
	if end > len(parcel) || h.missing > maxBulk {
		return nil, false
	}
	f.Context, f.Check, f.Tag, f.Size, f.Kind = h.context, h.check, h.tag, h.size, h.kind
	f.Payload, f.Offset, f.Missing = parcel[headerSize:][:h.length], 0, int(h.missing)
	return parcel[end:], true
}
