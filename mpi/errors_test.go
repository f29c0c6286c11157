package mpi_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func TestBadInput(t *testing.T) {
	type node struct {
		Value int
		Next  *node
	}
	err := mpi.Run(2, func(c *mpi.Comm) error {
		var nobody *mpi.Comm
		x := []float64{1, 2, 3}
		column := func(count, blockLen, stride int) mpi.Buffer { return mpi.View(x, mpi.Vector(count, blockLen, stride)) }
		for _, test := range []struct {
			err, class error
			text       string
		}{
			{mpi.Send(c, x, 2, 7), mpi.ErrRank, "Send on rank # (peer 2, tag 7): invalid rank: 2 is not among the ranks 0 to 1"},
			{mpi.Send(c, x, mpi.AnySource, 0), mpi.ErrRank, "AnySource is not among"},
			{mpi.Send(c, x, 0, -1), mpi.ErrTag, "-1 is not among the tags"},
			{mpi.Send(c, x, 0, mpi.AnyTag), mpi.ErrTag, "AnyTag is not among"},
			{errorOf(mpi.Recv(c, x, -1, 0)), mpi.ErrRank, "Recv on rank # (peer -1, tag 0)"},
			{errorOf(mpi.Recv(c, x, 0, -2)), mpi.ErrTag, "-2 is not among"},
			{errorOf(mpi.Isend(c, x, 9, 0).Wait()), mpi.ErrRank, "Isend on rank # (peer 9, tag 0)"},
			{mpi.Waitall(mpi.Request{}, mpi.Irecv(c, x, 0, -3)), mpi.ErrTag, "Irecv on rank # (peer 0, tag -3)"},
			{errorOf(mpi.Sendrecv(c, x, 0, 0, x, 5, 1)), mpi.ErrRank, "Sendrecv on rank # (peer 5, tag 1)"},
			{errorOf(c.Probe(2, 0)), mpi.ErrRank, "Probe"},

			{mpi.Send(c, []node{{}}, 0, 0), mpi.ErrType, "field Next (*mpi_test.node) holds a pointer"},
			{errorOf(mpi.Recv(c, []string{""}, 0, 0)), mpi.ErrType, "string holds a pointer"},
			{mpi.Bcast(c, []*int{nil}, 0), mpi.ErrType, "Bcast"},
			{mpi.Alltoall(c, make([]node, 2), make([]node, 2)), mpi.ErrType, "field Next"},
			{errorOf(mpi.AllreduceValue(c, "text", mpi.Sum)), mpi.ErrType, "Allreduce"},
			{c.Send(mpi.View([]node{{}}, mpi.Vector(1, 1, 1)), 0, 0), mpi.ErrType, "field Next"},
			{c.Allgather(mpi.Slice(x[:1]), mpi.Slice([]int{0, 0})), mpi.ErrType, "one buffer holds float64 and the other int"},

			{c.Send(column(2, 1, 3), 0, 0), mpi.ErrBuffer, "Vector(2, 1, 3) spans 4 elements, but the slice has 3"},
			{c.Bcast(column(-1, 1, 1), 0), mpi.ErrBuffer, "Vector(-1, 1, 1) has a negative argument"},
			{errorOf(c.Recv(column(2, 2, 1), 0, 0)), mpi.ErrBuffer, "must not overlap"},
			{mpi.Alltoall(c, x, x), mpi.ErrBuffer, "3 float64 cannot be shared equally among 2 ranks"},
			{mpi.Scatter(c, x, x[:2], c.Rank()), mpi.ErrBuffer, "holds 3 float64, but the call sends 4 float64"},
			{mpi.Allgather(c, x[:2], make([]float64, 3)), mpi.ErrTruncate, "holds 3 float64, but the call receives 4 float64"},
			{mpi.Allreduce(c, x, x[:2], mpi.Sum), mpi.ErrTruncate, "Allreduce"},

			{mpi.Bcast(c, x, 2), mpi.ErrRoot, "Bcast on rank #: invalid root: 2 is not among the ranks 0 to 1"},
			{mpi.Reduce(c, x, x, mpi.Sum, -1), mpi.ErrRoot, "-1 is not among"},
			{mpi.Allreduce(c, x, x, mpi.BitOr), mpi.ErrOp, "BitOr is not defined on float64"},
			{mpi.Allreduce(c, x, x, mpi.Op{}), mpi.ErrOp, "is not defined"},

			{c.Free(), mpi.ErrComm, "the world cannot be freed"},
			{mpi.Send(nobody, x, 0, 0), mpi.ErrComm, "mpi: Send (peer 0, tag 0): invalid communicator: it is nil"},
			{errorOf(mpi.Irecv(nobody, x, 0, 0).Wait()), mpi.ErrComm, "Irecv"},
			{mpi.Allgather(nobody, x, x), mpi.ErrComm, "Allgather"},
			{mpi.Alltoall(nobody, x, x), mpi.ErrComm, "Alltoall"},
			{mpi.Gather(nobody, x, x, mpi.Undefined), mpi.ErrComm, "Gather"},
			{errorOf(mpi.AllreduceValue(nobody, 1, mpi.Sum)), mpi.ErrComm, "Allreduce"},
			{errorOf(nobody.Split(0, 0)), mpi.ErrComm, "Split"},
			{mpi.Run(0, nil), mpi.ErrArg, "not 0"},
		} {
			text := strings.ReplaceAll(test.text, "#", "01"[c.Rank():][:1])
			if _, ok := errors.AsType[*mpi.Error](test.err); !ok || !errors.Is(test.err, test.class) || !strings.Contains(test.err.Error(), text) {
				t.Errorf("got %v, want %v with %q", test.err, test.class, text)
			}
		}
		if _, found, _ := c.Iprobe(mpi.AnySource, mpi.AnyTag); found || !slices.Equal(x, []float64{1, 2, 3}) {
			t.Errorf("a refused call sent a message, or changed its buffer to %v", x)
		}
		return c.Barrier()
	})
	if err != nil {
		t.Fatal(err)
	}
}
