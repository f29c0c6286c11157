package mpi

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"reflect"
	"sync"
)

// Each encoding stands alone: a byte of the constants below, and then a gob stream, which
// is a preamble that defines the types and then the value. Gob takes far longer over the
// preamble than over a short value, so a rank keeps the coders that have been through one.
// An empty message means that its sender could not encode the value.
const (
	encodedNil    byte = iota // gob takes no nil, so nothing follows
	encodedStatic             // the preamble depends only on the type
	encodedDynamic
)

// A coder encodes and decodes values of one type.
type coder struct {
	dynamic  bool // the type holds an interface
	encoder  *gob.Encoder
	preamble []byte // which the encoder will not repeat
	out      bytes.Buffer
	decoders map[string]*gob.Decoder // by the preamble that they have read
	in       bytes.Reader
}

// keptDecoders bounds them, since each process may number its types differently.
const keptDecoders = 64

// coderOf returns a coder for the caller alone, and where to put it back.
func coderOf[T any](c *Comm) (*coder, *sync.Pool) {
	t, pools := reflect.TypeFor[T](), &c.member.coders
	pool, ok := pools.Load(t)
	if !ok {
		pool, _ = pools.LoadOrStore(t, new(sync.Pool))
	}
	k, _ := pool.(*sync.Pool).Get().(*coder)
	if k == nil {
		k = &coder{dynamic: holdsInterface(t, make(map[reflect.Type]bool)), decoders: make(map[string]*gob.Decoder)}
	}
	return k, pool.(*sync.Pool)
}

func holdsInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		return holdsInterface(t.Key(), seen) || holdsInterface(t.Elem(), seen)
	case reflect.Array, reflect.Pointer, reflect.Slice:
		return holdsInterface(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsInterface(field.Type, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

func encode[T any](c *Comm, value T) ([]byte, error) {
	v := reflect.ValueOf(&value)
	for v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface && v.IsNil() {
		return []byte{encodedNil}, nil
	}
	k, pool := coderOf[T](c)
	message, err := k.encode(&value)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	pool.Put(k)
	return message, nil
}

func (k *coder) encode(value any) ([]byte, error) {
	kind, first := encodedStatic, k.encoder == nil
	if k.dynamic {
		kind = encodedDynamic
	}
	if first || k.dynamic {
		k.encoder = gob.NewEncoder(&k.out)
	}
	const short = 128 // bytes of a value that need no second allocation
	k.out.Grow(len(k.preamble) + short)
	k.out.WriteByte(kind)
	k.out.Write(k.preamble)
	err := k.encoder.Encode(value)
	message := k.out.Bytes()
	k.out = bytes.Buffer{} // the message is the caller's
	if first && !k.dynamic {
		k.preamble = bytes.Clone(preambleOf(message[1:]))
	}
	return message, err
}

// preambleOf returns all but the last item of a gob stream. Each starts with its length:
// one byte below 128, or else the negated number of big-endian bytes that follow.
func preambleOf(stream []byte) []byte {
	for rest := stream; len(rest) > 0; {
		length, width := uint64(rest[0]), 1
		if length >= 128 {
			var number [8]byte
			if width += int(-rest[0]); width > min(len(rest), 1+len(number)) {
				break
			}
			copy(number[1+len(number)-width:], rest[1:width])
			length = binary.BigEndian.Uint64(number[:])
		}
		if length >= uint64(len(rest)-width) {
			return stream[:len(stream)-len(rest)]
		}
		rest = rest[width+int(length):]
	}
	return nil
}

func decode[T any](c *Comm, message []byte, source int) (value T, err error) {
	switch {
	case len(message) == 0:
		return value, errUnencoded(source)
	case len(message) == 1 && message[0] == encodedNil:
		return value, nil
	}
	var decoded T
	k, pool := coderOf[T](c)
	if err := k.decode(message, &decoded); err != nil {
		return value, fmt.Errorf("%w: from rank %d: %w", ErrEncoding, source, err)
	}
	pool.Put(k)
	return decoded, nil
}

func (k *coder) decode(message []byte, value any) error {
	defer k.in.Reset(nil)
	stream := message[1:]
	k.in.Reset(stream)
	if message[0] != encodedStatic {
		return gob.NewDecoder(&k.in).Decode(value)
	}
	preamble := preambleOf(stream)
	decoder := k.decoders[string(preamble)]
	if decoder != nil {
		k.in.Reset(stream[len(preamble):])
	} else if decoder = gob.NewDecoder(&k.in); len(k.decoders) < keptDecoders {
		k.decoders[string(preamble)] = decoder
	}
	return decoder.Decode(value)
}

func errUnencoded(rank int) error {
	return fmt.Errorf("%w: rank %d could not encode its value", ErrEncoding, rank)
}
