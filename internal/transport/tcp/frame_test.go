package tcp

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/parley-mpi/parley/internal/transport"
)

// decodeAll feeds a decoder so many bytes at a time, and joins the pieces.
func decodeAll(t *testing.T, wire []byte, step int) (frames []transport.Frame, failed bool) {
	var d decoder
	var in []byte
	for len(wire) > 0 {
		n := min(step, len(wire))
		in, wire = append(bytes.Clone(in), wire[:n]...), wire[n:]
		for ok := true; ok; {
			var err error
			if in, ok, err = d.decode(in); err != nil {
				return frames, true
			}
			switch f := d.piece; {
			case !ok && len(in) >= headerSize+transport.Indivisible:
				t.Fatalf("%d bytes must be kept", len(in))
			case !ok:
			case f.Offset == 0:
				f.Payload = append([]byte{}, f.Payload...)
				frames = append(frames, f)
			default:
				last := &frames[len(frames)-1]
				if f.Header != last.Header || f.Offset != len(last.Payload) || len(f.Payload)+f.Missing != last.Missing {
					t.Fatalf("%+v does not continue %+v", f, last)
				}
				last.Payload, last.Missing = append(last.Payload, f.Payload...), f.Missing
			}
		}
	}
	return frames, false
}

func TestFramesSurviveAnyCut(t *testing.T) {
	var want []transport.Frame
	var wire []byte
	for i, size := range []int{0, 1, 31, 32, 33, 0, 500} {
		h := transport.Header{Context: 1<<63 + 1, Check: uint64(i), Tag: -2, Size: 1<<32 - 1, Kind: 255}
		want = append(want, transport.Frame{Header: h, Payload: bytes.Repeat([]byte{byte(i)}, size)})
		wire = append(appendHeader(wire, &h, size), want[i].Payload...)
	}
	wire = appendGoodbye(wire)
	for step := 1; step <= len(wire); step++ {
		if got, failed := decodeAll(t, wire, step); failed || !reflect.DeepEqual(got, want) {
			t.Fatalf("in steps of %d, got %+v", step, got)
		}
	}
	for name, bad := range map[string][]byte{
		"after goodbye": append(wire, 0),
		"too long":      appendHeader(nil, new(transport.Header), maxPayload+1),
		"junk":          bytes.Repeat([]byte("junk"), 8),
	} {
		if _, failed := decodeAll(t, bad, 7); !failed {
			t.Errorf("%s: no error", name)
		}
	}
}

// FuzzDecoder checks that the way in which bytes arrive changes nothing.
func FuzzDecoder(f *testing.F) {
	f.Add(append(appendHeader(nil, &transport.Header{Tag: 1}, 70), make([]byte, 140)...), uint8(5))
	f.Add(appendGoodbye(appendHeader(nil, &transport.Header{Kind: 3}, 0)), uint8(0))
	f.Fuzz(func(t *testing.T, wire []byte, step uint8) {
		want, wantFailure := decodeAll(t, wire, len(wire))
		if got, failed := decodeAll(t, wire, int(step)+1); failed != wantFailure || !reflect.DeepEqual(got, want) {
			t.Errorf("in steps, got %+v (%v), but at once %+v (%v)", got, failed, want, wantFailure)
		}
	})
}
