package kernel

import (
	"bytes"
	"fmt"
	"math"
	"testing"
)

func TestCopy(t *testing.T) {
	src := randomBytes(1, 1<<17)
	for _, n := range []int{0, 1, 63, longCopy - 1, longCopy, longCopy + 1, 4096, 100_003} {
		for _, at := range []int{0, 1, 8, 63} {
			got := randomBytes(2, n+128)
			want := bytes.Clone(got)
			copy(want[at:], src[2*at:][:n])
			Copy(got[at:][:n], src[2*at:][:n])
			if !bytes.Equal(got, want) {
				t.Errorf("%d bytes at %d: wrong result or stray write", n, at)
			}
		}
	}
}

func TestCopyStopsAtTheShorterSlice(t *testing.T) {
	const n = 2 * longCopy
	src := randomBytes(1, 2*n)
	for _, lengths := range [][2]int{{n, 2 * n}, {2 * n, n}} {
		dst := make([]byte, 2*n)
		Copy(dst[:lengths[0]], src[:lengths[1]])
		if !bytes.Equal(dst, append(src[:n:n], make([]byte, n)...)) {
			t.Errorf("lengths %v: want exactly %d bytes copied", lengths, n)
		}
	}
}

// A pattern is the arguments of CopyStrided.
type pattern struct{ dstStride, srcStride, blockBytes, blocks int }

func (p pattern) copy(dst, src []byte) {
	CopyStrided(dst, p.dstStride, src, p.srcStride, p.blockBytes, p.blocks)
}

// want returns what dst should hold after the copy.
func (p pattern) want(dst, src []byte) []byte {
	dst = bytes.Clone(dst)
	for i := range p.blocks {
		copy(dst[p.start(i, p.dstStride):], src[p.start(i, p.srcStride):][:p.blockBytes])
	}
	return dst
}

func (p pattern) start(block, stride int) int { return max(block*stride, (block+1-p.blocks)*stride) }

// extent returns the shortest length that holds the blocks.
func (p pattern) extent(stride int) int { return (p.blocks-1)*max(stride, -stride) + p.blockBytes }

// patterns returns some for each loop of CopyStrided and each way out of it.
func patterns() []pattern {
	var all []pattern
	for n := 1; n <= 130; n++ {
		for _, blocks := range []int{1, 2, 3, 4, 5, 8, 9, 14} {
			for _, strides := range [][2]int{{n, n}, {n, n + 3}, {2*n + 1, n}, {n + 1, 0}, {0, n}, {n / 2, n + 1}, {-n, n}, {n, -n - 2}} {
				all = append(all, pattern{strides[0], strides[1], n, blocks})
			}
		}
	}
	return append(all, pattern{2000, 1501, 1500, 3}, pattern{8, 536, 8, 1024})
}

func TestCopyStrided(t *testing.T) {
	const margin = 33
	for _, p := range patterns() {
		dst, src := randomBytes(1, p.extent(p.dstStride)+2*margin), randomBytes(2, p.extent(p.srcStride))
		want := append(dst[:margin:margin], p.want(dst[margin:], src)...)
		p.copy(dst[margin:len(dst)-margin], src)
		if !bytes.Equal(dst, want) {
			t.Fatalf("%+v: wrong result or stray write", p)
		}
	}
}

func TestCopyStridedOfNothingNeedsNoMemory(t *testing.T) {
	for _, p := range []pattern{{8, 8, 0, 5}, {8, 8, 8, 0}} {
		if panics(func() { p.copy(nil, nil) }) {
			t.Errorf("%+v panicked", p)
		}
	}
}

func TestCopyStridedRefusesBadBounds(t *testing.T) {
	const wraps = math.MaxInt/2 + 1 // times 4 is 0
	for _, p := range []pattern{
		{-57, 8, 8, 2}, {8, math.MinInt, 8, 2}, {8, 8, -1, 2}, {8, 8, 8, -1},
		{57, 8, 8, 2}, {8, 57, 8, 2}, {0, 0, 65, 1}, {8, 8, 8, 9},
		{wraps, 8, 8, 5}, {8, wraps, 8, 5}, {math.MaxInt, 8, 8, 3}, {4, 4, 4, wraps + 1},
	} {
		dst := make([]byte, 64, 128)
		if !panics(func() { p.copy(dst, randomBytes(1, 128)[:64]) }) {
			t.Errorf("%+v was accepted", p)
		}
		if !bytes.Equal(dst[:128], make([]byte, 128)) {
			t.Errorf("%+v wrote before it was refused", p)
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	for _, n := range []int{64, 1 << 10, 4 << 10, 64 << 10, 1 << 20, 64 << 20} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dst, src := randomBytes(1, n), randomBytes(2, n)
			b.SetBytes(int64(n))
			for b.Loop() {
				Copy(dst, src)
			}
			if !bytes.Equal(dst, src) {
				b.Fatal("wrong result")
			}
		})
	}
}

// BenchmarkCopyStrided moves 1024 blocks out of, and into, rows of 67 float64s.
func BenchmarkCopyStrided(b *testing.B) {
	const row, blocks = 536, 1024
	run := func(direction string, p pattern) {
		b.Run(fmt.Sprintf("%s/%d", direction, p.blockBytes), func(b *testing.B) {
			dst, src := randomBytes(1, p.extent(p.dstStride)), randomBytes(2, p.extent(p.srcStride))
			want := p.want(dst, src)
			b.SetBytes(int64(p.blockBytes * blocks))
			for b.Loop() {
				p.copy(dst, src)
			}
			if !bytes.Equal(dst, want) {
				b.Fatal("wrong result")
			}
		})
	}
	for _, n := range []int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 72, 128, 256} {
		run("pack", pattern{n, row, n, blocks})
		run("unpack", pattern{row, n, n, blocks})
	}
}
