package kernel

// A pairLoop applies MinLoc or MaxLoc to n bytes, a positive multiple of its
// step. Tables tell it the layout and the direction, so a few loops serve all.
//
// It compares keys: values and indices at the top of lanes as wide as the wider
// of the two. A group is as many pairs as have their values in 16 bytes of keys.
// Its first 16 bytes hold half of those pairs and its last 16 the others, and
// these two windows overlap if packing has shortened the group. The loop shuffles
// the keys out of the windows, compares them, and shuffles each verdict back over
// the bytes of its pair, to choose between the windows of a and of b.
type pairLoop func(dst, a, b *byte, n, group int, tables *pairTables)

const window = 16

type pairTables = [6][window]byte

// The rows of the tables.
const (
	rowKeys    = 0 // and 1: for each window, the shuffle that yields its values and then its indices
	rowSpread  = 2 // and 3: for each byte of each window, the top byte of its pair's lane
	rowFlip    = 4 // the bits to flip in the values, so that the least signed key wins
	rowPadding = 5 // ones for the bytes of a window that belong to no field
)

// pairKeys says which loop a location needs.
type pairKeys struct {
	value, index Kind // how the tops of the lanes are compared
	overlap      bool
}

func (l location) lane() int  { return max(l.Value.Size(), l.Index.Size()) }
func (l location) group() int { return window / l.lane() * l.size }

func (l location) keys() pairKeys {
	key := func(k Kind) Kind {
		switch {
		case k >= Float32:
			return k
		case l.lane() == 4:
			return Int32
		}
		return Int64
	}
	return pairKeys{key(l.Value), key(l.Index), l.group() < 2*window}
}

func (l location) tables() *pairTables {
	const half, zero, sign = window / 2, 0x80, 0x80 // a shuffle makes a zero of that index
	t, lane := new(pairTables), l.lane()
	for w, start := range []int{0, l.group() - window} {
		// source returns where in the window byte i of its keys comes from.
		source := func(i, fieldAt int, field Kind) byte {
			pair, at := (w*half+i)/lane, i%lane-(lane-field.Size())
			if at < 0 {
				return zero
			}
			return byte(pair*l.size + fieldAt + at - start)
		}
		for i := range half {
			t[rowKeys+w][i], t[rowKeys+w][half+i] = source(i, 0, l.Value), source(i, l.indexAt, l.Index)
		}
		for i := range window {
			t[rowSpread+w][i] = byte((start+i)/l.size*lane + lane - 1)
		}
	}
	unsigned, inexact := Uint8 <= l.Value && l.Value <= Uint64, l.Value >= Float32
	for i := range window {
		if l.op == MaxLoc && !inexact {
			t[rowFlip][i] = 0xff
		}
		if i%lane == lane-1 && (unsigned || l.op == MaxLoc && inexact) {
			t[rowFlip][i] ^= sign
		}
		if at := i % l.size; at >= l.Value.Size() && at < l.indexAt || at >= l.indexAt+l.Index.Size() {
			t[rowPadding][i] = 0xff
		}
	}
	return t
}

// vectorize gives whole steps of so many groups to loop, and the rest to the twin.
func (l location) vectorize(loop pairLoop, groups int) ReduceFunc {
	twin, tables, group := l.twin, l.tables(), l.group()
	step := groups * group
	return func(dst, a, b []byte) {
		if len(dst) >= step {
			n := len(dst) - len(dst)%step
			_, _ = a[len(dst)-1], b[len(dst)-1]
			loop(&dst[0], &a[0], &b[0], n, group, tables)
			dst, a, b = dst[n:], a[n:], b[n:]
		}
		twin(dst, a, b)
	}
}
