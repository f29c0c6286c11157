package mpi

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// A Status describes a message. That of a send is empty.
type Status struct {
	Source, Tag int

	// Count is the number of elements. It is Undefined if the message ends
	// inside an instance of a layout that mixes types; see [Layout.Elements].
	Count int
}

// nobody stands for ProcNull in the engine's results.
const nobody = engine.Any - 1

var nullStatus = Status{Source: ProcNull, Tag: AnyTag}

// received returns the outcome of a receive of elements of type elem, or if
// that is nil, of bytes.
func (c *Comm) received(call string, elem *layout.Type, result engine.Result, err error) (Status, error) {
	if result.Peer == nobody {
		return nullStatus, nil
	}
	status, size := c.statusOf(result), 1
	if elem != nil {
		size = max(elem.Size, 1)
	}
	if status.Count = result.Size / size; err == nil && !ragged(elem, result.Size) {
		return status, nil
	}
	if err == nil && elem.Partial {
		status.Count = Undefined
	} else if err == nil {
		err = fmt.Errorf("%w: a message of %d bytes is not a whole number of %v", ErrType, result.Size, elem.Go)
	} else if long, ok := errors.AsType[*engine.TruncateError](err); ok {
		err = fmt.Errorf("%w: it holds %s, but the message has %s", ErrTruncate, amount(long.Capacity, elem), amount(long.Size, elem))
		status.Count = long.Capacity / size
	} else if wrong, ok := errors.AsType[*engine.MismatchError](err); ok {
		err = fmt.Errorf("%w: the message holds %v, not %v", ErrType, layout.Signature(wrong.Sent), layout.Signature(wrong.Expected))
		status.Count = 0
	}
	return status, c.failedWith(call, status.Source, status.Tag, err)
}

// ragged reports whether a message ends in the middle of an element.
func ragged(elem *layout.Type, size int) bool {
	return elem != nil && elem.Size > 0 && size != elem.Size && size%elem.Size != 0
}

// statusOf returns the source and tag of a result.
func (c *Comm) statusOf(result engine.Result) Status {
	status := Status{Source: AnySource, Tag: AnyTag}
	if result.Peer >= 0 {
		status.Source = c.peers.Member(result.Peer)
	}
	if result.Tag >= 0 {
		status.Tag = int(result.Tag)
	}
	return status
}
