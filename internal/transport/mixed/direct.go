package mixed

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/transport"
)

// direct reaches the memory of this host's ranks, by their numbers in the job.
type direct struct {
	transport.Direct
	roll
}

// at is for a rank that Reaches has approved.
func (d direct) at(rank int) int {
	i, _ := d.index(rank)
	return i
}

func (d direct) Reaches(peer int, a transport.Address) bool {
	i, near := d.index(peer)
	return near && d.Direct.Reaches(i, a)
}

func (d direct) Read(peer int, dst []byte, src transport.Address) error {
	return d.Direct.Read(d.at(peer), dst, src)
}

func (d direct) Write(peer int, dst transport.Address, src []byte) error {
	return d.Direct.Write(d.at(peer), dst, src)
}

func (d direct) ReadSpans(peer int, dst []byte, src []transport.Span) error {
	return d.Direct.ReadSpans(d.at(peer), dst, src)
}

func (d direct) WriteSpans(peer int, dst []transport.Span, src []byte) error {
	return d.Direct.WriteSpans(d.at(peer), dst, src)
}

func (d direct) Map(peer int, a transport.Address, n int) []byte {
	return d.Direct.Map(d.at(peer), a, n)
}

func (d direct) Word(rank, i int) *atomic.Uint64 { return d.Direct.Word(d.at(rank), i) }
