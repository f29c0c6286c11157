package layout

import "github.com/parley-mpi/parley/internal/kernel"

// A plan is a layout compiled for one element size. All its fields count bytes.
type plan struct {
	block, stride int
	extent        int
}

// A direction says whether bytes leave the scattered memory or enter it.
type direction bool

const (
	packing   direction = false
	unpacking direction = true
)

// move copies between packed, which starts at offset in the packed form of the
// layout, and memory, which holds the whole extent.
func (p *plan) move(d direction, memory, packed []byte, offset int) {
	index, within := offset/p.block, offset%p.block
	for len(packed) > 0 {
		// A piece may begin and end in the middle of a block.
		width, blocks := p.block, len(packed)/p.block
		if within > 0 || blocks == 0 {
			width, blocks = min(p.block-within, len(packed)), 1
		}
		scattered := memory[index*p.stride+within:]
		if d == packing {
			kernel.CopyStrided(packed, width, scattered, p.stride, width, blocks)
		} else {
			kernel.CopyStrided(scattered, p.stride, packed, width, width, blocks)
		}
		packed, index, within = packed[width*blocks:], index+blocks, 0
	}
}
