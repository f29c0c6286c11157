package node

import (
	"fmt"
	"math"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/kernel/probe"
)

// A StreamKernel is one of the four loops of McCalpin's STREAM.
type StreamKernel int

// The kernels, in the order of a pass.
const (
	Copy StreamKernel = iota
	Scale
	Add
	Triad
	StreamKernels // their number
)

const (
	streamScalar    = 3
	streamTolerance = 1e-13
)

func (k StreamKernel) String() string { return [...]string{"copy", "scale", "add", "triad"}[k] }

// Bytes returns what STREAM counts for each element. That leaves out the reading of a line that is to be written.
func (k StreamKernel) Bytes() int { return [...]int{16, 16, 24, 24}[k] }

// A Stream is the three arrays of STREAM.
type Stream struct {
	kernels *probe.Kernels
	arrays  [3][]float64
	want    [3]float64 // in each element
}

// NewStream makes arrays of n elements, which take 24n bytes in all. [Cache.Beyond] gives
// the size of each that the rules ask for.
func NewStream(n int) *Stream {
	s := &Stream{kernels: probe.Fastest(), want: [3]float64{1, 2, 0}}
	for i, value := range s.want {
		s.arrays[i] = huge.Make[float64](n)
		s.kernels.Affine(s.arrays[i], s.arrays[i], 0, value)
	}
	return s
}

// Use makes Run take the loops of an instruction set. At first it has the fastest.
func (s *Stream) Use(set isa.Set) { s.kernels = probe.New(set) }

// Run runs a kernel once. The elements overflow after 260 passes of all four.
func (s *Stream) Run(kernel StreamKernel) {
	const a, b, c = 0, 1, 2
	k, x, want := s.kernels, &s.arrays, &s.want
	switch kernel {
	case Copy:
		k.Copy(x[c], x[a])
		want[c] = want[a]
	case Scale:
		k.Scale(x[b], x[c], streamScalar)
		want[b] = streamScalar * want[c]
	case Add:
		k.Add(x[c], x[a], x[b])
		want[c] = want[a] + want[b]
	default:
		k.Triad(x[a], x[b], x[c], streamScalar)
		want[a] = want[b] + streamScalar*want[c]
	}
}

// Check returns an error if any element is not what the kernels should have left.
func (s *Stream) Check() error {
	for i, want := range s.want {
		for j, got := range s.arrays[i] {
			if !(math.Abs(got-want) <= streamTolerance*want) {
				return fmt.Errorf("the memory or the arithmetic is wrong: element %d of array %c is %v, not %v", j, 'a'+i, got, want)
			}
		}
	}
	return nil
}
