package layout

import (
	"fmt"
	"math"
	"sync/atomic"
)

// A Layout selects elements of an array, whatever their type.
// It is immutable, and safe for concurrent use.
type Layout struct {
	count, blockLen, stride int
	extent                  int // elements from the first selected to the last
	err                     error
	compiled                atomic.Pointer[plan] // for the element size last used
}

// Vector returns the layout of count blocks of blockLen elements, whose starts
// are stride elements apart. Bad arguments surface when the layout is used.
func Vector(count, blockLen, stride int) *Layout {
	l := &Layout{count: count, blockLen: blockLen, stride: stride}
	switch {
	case count < 0 || blockLen < 0 || stride < 0:
		l.err = fmt.Errorf("%v has a negative argument", l)
	case count == 0 || blockLen == 0:
	case max(blockLen, stride) > math.MaxInt/count:
		l.err = fmt.Errorf("%v is larger than any slice", l)
	default:
		l.extent = (count-1)*stride + blockLen
	}
	return l
}

func (l *Layout) String() string {
	return fmt.Sprintf("Vector(%d, %d, %d)", l.count, l.blockLen, l.stride)
}

// Select returns the elements that l selects from the contiguous array, whose
// elements have elemSize bytes.
func (l *Layout) Select(array Data, elemSize int) (Data, error) {
	switch {
	case l.err != nil:
		return Data{}, l.err
	case l.extent == 0 || elemSize == 0:
		return Data{}, nil
	case l.extent > array.Len()/elemSize:
		return Data{}, fmt.Errorf("%v spans %d elements, but the slice has %d", l, l.extent, array.Len()/elemSize)
	case l.count*l.blockLen > math.MaxInt/elemSize:
		return Data{}, fmt.Errorf("%v is larger than any message", l)
	case l.count == 1 || l.stride == l.blockLen:
		return array.Slice(0, l.extent*elemSize), nil
	}
	p := l.compiled.Load()
	if p == nil || p.block != l.blockLen*elemSize {
		p = &plan{block: l.blockLen * elemSize, stride: l.stride * elemSize, extent: l.extent * elemSize}
		l.compiled.Store(p)
	}
	return Data{base: array.base, plan: p, size: l.count * p.block}, nil
}
