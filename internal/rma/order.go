package rma

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A message to a target's service is a batch of orders, each followed by its
// body, padded to a word. The service takes each origin's orders in sequence.
type order struct {
	kind orderKind
	bid  bid // of a lockOrder

	// The body of an accessOrder is its runs, its operand and what it compares.
	// If it fetches, the reply is the bytes, or empty if they are out of range.
	verb     Verb
	fetch    bool
	operator Operator
	runs     int32
	// If it has one run, that many more like it follow, each a stride after the last.
	repeats int32
	stride  int

	body int32
	at   Run // of a bulkOrder; and its offset, of a locateOrder
}

type orderKind uint8

const (
	accessOrder orderKind = iota
	// A bulkOrder is a Put or Get of one long run, whose bytes are a message of
	// their own that goes straight from and to their places.
	bulkOrder
	stopOrder
	// The rest get an answer.
	flushOrder
	locateOrder
	lockOrder
	unlockOrder // which also flushes
)

type answer struct {
	refused Run // since the last flush: the first that was out of range, if any
	extent  Extent
	verdict verdict
}

// MaxRuns is the most runs that travel in one order.
const MaxRuns = 128

const (
	// batchSize bounds a message, and has room for the longest order.
	batchSize = 32<<10 + 256
	// longestBulk bounds how long one origin keeps the service to itself.
	longestBulk = 4 << 20
)

func padded(n int) int { return (n + 7) &^ 7 }

// nextOrder splits off the start of a batch, and reports whether that is whole.
func nextOrder(batch []byte) (o order, body, rest []byte, ok bool) {
	if len(batch) < sizeOf[order]() {
		return o, nil, nil, false
	}
	o, rest = layout.As[order](batch)[0], batch[sizeOf[order]():]
	if n := int(o.body); o.kind <= unlockOrder && n >= 0 && padded(n) <= len(rest) {
		return o, rest[:n], rest[padded(n):], true
	}
	return o, nil, nil, false
}

// parse returns the access in a message, whose result goes to fetched, and
// reports whether its parts fit together.
func parse(o order, resolve Resolver, body, fetched []byte) (a Access, runs []Run, ok bool) {
	if o.runs < 1 || int(o.runs) > len(body)/runSize {
		return a, nil, false
	}
	runs, body = layout.As[Run](body)[:o.runs], body[int(o.runs)*runSize:]
	combine, unit := resolve(o.operator)
	n, split := 0, int(o.operator.Unit)
	for _, run := range runs {
		if run.Len < 1 || run.Len > len(fetched)-n || split > 0 && n%split+run.Len > split ||
			split == 0 && combine != nil && run.Len%unit != 0 {
			return a, nil, false
		}
		n += run.Len
	}
	if more := int(o.repeats); more != 0 {
		if more < 0 || len(runs) > 1 || split > 0 || o.verb == CompareAndSwap ||
			more >= len(fetched)/n || o.stride < n || o.stride > layout.MaxBytes/more {
			return a, nil, false
		}
		n += more * n
	}
	if split > 0 && (split > MaxUnit || n%split != 0 || combine != nil && unit != split) {
		return a, nil, false
	}
	if a = (Access{Verb: o.verb, Operator: o.operator, Combine: combine}); o.fetch {
		a.Result = layout.Of(fetched[:n])
	}
	switch op := o.operator.Op; {
	case o.verb == Get, o.verb == Accumulate && op == kernel.NoOp:
		return a, runs, o.fetch && len(body) == 0
	case o.verb == CompareAndSwap && len(runs) == 1 && len(body) == 2*n:
		a.Operand, a.Compare = layout.Of(body[:n]), body[n:]
		return a, runs, true
	case o.verb == Put && !o.fetch, o.verb == Accumulate && (op == kernel.Replace || combine != nil):
		a.Operand = layout.Of(body)
		return a, runs, len(body) == n
	}
	return a, nil, false
}
