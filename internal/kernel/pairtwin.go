package kernel

import "unsafe"

// Invariant: locate checks that a whole pair lies inside each slice before it
// forms a pointer to a field. As in unsafe.go, the fields need no alignment.

// locate is the twin of every pairLoop.
func locate[V, I integer | float](dst, a, b []byte, indexAt, size int, greatest bool) {
	if len(dst) == 0 {
		return
	}
	_, _ = a[len(dst)-1], b[len(dst)-1]
	results, left, right := unsafe.Pointer(&dst[0]), unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0])
	for at := 0; at <= len(dst)-size; at += size {
		x, i := *(*V)(unsafe.Add(left, at)), *(*I)(unsafe.Add(left, at+indexAt))
		y, j := *(*V)(unsafe.Add(right, at)), *(*I)(unsafe.Add(right, at+indexAt))
		var yWins bool
		switch xNaN, yNaN := x != x, y != y; {
		case x == y, xNaN && yNaN:
			yWins = j < i
		case xNaN || yNaN:
			yWins = yNaN
		default:
			yWins = (y > x) == greatest
		}
		if yWins {
			x, i = y, j
		}
		*(*V)(unsafe.Add(results, at)), *(*I)(unsafe.Add(results, at+indexAt)) = x, i
	}
}

// structOf returns the offset of the index in a Go struct of a V and an I, and
// the size of that struct.
func structOf[V, I any]() (indexAt, size int) {
	var pair struct {
		value V
		index I
	}
	return int(unsafe.Offsetof(pair.index)), int(unsafe.Sizeof(pair))
}
