package workload

import (
	"math"
	"math/bits"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// FFT1D is the transform of the workstation paper: decimation in frequency, on many sets of
// points at once. Their number is a power of two, from 2 up.
//
// The sets start on rank 0, which is the host as well as a node, and their spectra end there in
// natural order. The host gives each of N nodes a segment A of the first half of every set, and a
// segment B of the second. In each of log2 N steps, a node does its butterflies and swaps half
// of the results with a partner. What it then holds is a whole transform, which it finishes alone.
//
// N is the greatest power of two that divides the ranks, and at most half the points. If that is
// not all the ranks, they form teams of N, which share out the sets.
func FFT1D(sets, points int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		f := &fft1d{comm: c, meter: work.On(c), sets: sets, points: points, nodes: min(c.Size()&-c.Size(), points/2)}
		f.segment = points / 2 / f.nodes
		_, count := f.share(c.Rank())
		f.own, f.outgoing = make([]complex128, count*2*f.segment), make([]complex128, count*f.segment)
		f.a = view(f.own, 0, count, f.segment, 2*f.segment)
		f.b = view(f.own, f.segment, count, f.segment, 2*f.segment)
		for span := f.nodes; span > 1; span /= 2 {
			twiddles := make([]complex128, f.segment)
			for j := range twiddles {
				twiddles[j] = root(c.Rank()%span*f.segment+j, 2*span*f.segment)
			}
			f.twiddles = append(f.twiddles, twiddles)
		}
		if c.Rank() == host {
			f.setUpHost()
		}
		var err error
		f.plan, err = fft.NewPlan(2 * f.segment)
		return f, err
	}
}

const host = 0

// The tags of the messages.
const (
	dataTag = iota
	butterflyTag
	resultTag
)

type fft1d struct {
	comm         *mpi.Comm
	meter        work.Meter
	sets, points int
	nodes        int // in a team
	segment      int // the length of A, and of B

	own      []complex128 // A and B of each set in turn
	a, b     mpi.Buffer
	outgoing []complex128
	twiddles [][]complex128 // for each step
	plan     *fft.Plan

	// Only the host has these.
	data, spectra  []complex128
	toNode, ofNode []mpi.Buffer
	requests       []mpi.Request
}

// view returns count blocks of x, a stride apart, from an offset.
func view(x []complex128, offset, count, length, stride int) mpi.Buffer {
	if count == 0 {
		return mpi.Slice(x[:0])
	}
	return mpi.View(x[offset:], mpi.Vector(count, length, stride))
}

// share returns the sets of a rank's team.
func (f *fft1d) share(rank int) (first, count int) {
	team, teams := rank/f.nodes, f.comm.Size()/f.nodes
	first = f.sets * team / teams
	return first, f.sets*(team+1)/teams - first
}

func (f *fft1d) setUpHost() {
	f.data, f.spectra = make([]complex128, f.sets*f.points), make([]complex128, f.sets*f.points)
	for i := range f.data {
		f.data[i] = randomComplex(i/f.points, i%f.points)
	}
	for rank := range f.comm.Size() {
		first, count := f.share(rank)
		node := rank % f.nodes
		// A node ends with every N'th element of a spectrum, from its number with the bits reversed.
		residue := int(bits.Reverse(uint(node)) >> (bits.UintSize - len(f.twiddles)))
		f.toNode = append(f.toNode, view(f.data, first*f.points+node*f.segment, 2*count, f.segment, f.points/2))
		f.ofNode = append(f.ofNode, view(f.spectra, first*f.points+residue, count*2*f.segment, 1, f.nodes))
	}
}

func (f *fft1d) flops() float64 { return transformFlops(f.sets*f.points, f.points) }
func (f *fft1d) free() error    { return nil }

// transformFlops is the customary count for so many elements, in transforms of a length.
func transformFlops(elements, length int) float64 {
	return 5 * float64(elements) * math.Log2(float64(length))
}

func (f *fft1d) run() (err error) {
	c := f.comm
	f.requests = append(f.requests[:0], mpi.Irecv(c, f.own, host, dataTag))
	for rank, segments := range f.toNode {
		f.requests = append(f.requests, c.Isend(segments, rank, dataTag))
	}
	if err := mpi.Waitall(f.requests...); err != nil {
		return err
	}

	for step, twiddles := range f.twiddles {
		partner := c.Rank() ^ f.nodes>>(step+1)
		lower, incoming := c.Rank() < partner, f.a
		if lower {
			incoming = f.b
		}
		f.meter.Do(transformFlops(len(f.own), 2), func() { f.butterflies(twiddles, lower) })
		if _, err := c.Sendrecv(mpi.Slice(f.outgoing), partner, butterflyTag, incoming, partner, butterflyTag); err != nil {
			return err
		}
	}
	f.meter.Do(transformFlops(len(f.own), 2*f.segment), func() { err = f.plan.Forward(f.own, f.own) })
	if err != nil {
		return err
	}

	f.requests = f.requests[:0]
	for rank, elements := range f.ofNode {
		f.requests = append(f.requests, c.Irecv(elements, rank, resultTag))
	}
	f.requests = append(f.requests, mpi.Isend(c, f.own, host, resultTag))
	return mpi.Waitall(f.requests...)
}

// butterflies computes X = A + B and Y = (A - B)·W. The lower partner keeps X as its A and sends Y;
// the upper one keeps Y as its B and sends X.
func (f *fft1d) butterflies(twiddles []complex128, lower bool) {
	n := len(twiddles)
	for i := 0; i < len(f.outgoing); i += n {
		a, b := f.own[2*i:][:n], f.own[2*i+n:][:n]
		x, y := f.outgoing[i:][:n], b
		if lower {
			x, y = a, x
		}
		for j, w := range twiddles {
			x[j], y[j] = a[j]+b[j], (a[j]-b[j])*w
		}
	}
}

// check compares every element with gonum's transform.
func (f *fft1d) check() (Accuracy, error) {
	if f.comm.Rank() != host {
		return relativeError(0), nil
	}
	var worst float64
	oracle, want := fourier.NewCmplxFFT(f.points), make([]complex128, f.points)
	for i := 0; i < len(f.data); i += f.points {
		for j, w := range oracle.Coefficients(want, f.data[i:][:f.points]) {
			worst = max(worst, cmplx.Abs(f.spectra[i+j]-w))
		}
	}
	return relativeError(worst / math.Sqrt(float64(f.points))), nil
}
