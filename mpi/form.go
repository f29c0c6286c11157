package mpi

import (
	"errors"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/layout"
)

// InPlace stands for a buffer of a collective whose data is already in the other
// buffer, where it belongs. Each method says where it may be given; it never may
// on an intercommunicator. The functions that take slices understand the same
// slice given twice in this way.
var InPlace = Buffer{elem: inPlace}

var inPlace = &layout.Type{Err: layoutError{errors.New("InPlace is not allowed here: it stands only for some buffers of collectives")}}

// Root is what the root of a collective on an intercommunicator gives as the
// root. The others of its group give [ProcNull], and their buffers are not used.
// The ranks of the other group give the root's rank.
//
// On an intercommunicator, each collective takes its data from one group and
// delivers it to the other, and one without a root does so both ways. Scan,
// Exscan and the neighbourhood collectives are not defined.
const Root = Undefined - 1

// A form says what a collective does with its buffers.
type form struct {
	send, recv share
	flow       flow
	reduces    bool
}

// A share says how a buffer is divided among the peers.
type share uint8

const (
	unused   share = iota
	whole          // it is this rank's own block
	even           // into blocks of one length
	counted        // by counts and displacements
	separate       // there is a Buffer for each
)

// blocks returns how many a buffer holds that is whole, or even among so many ranks.
func (s share) blocks(ranks int) int {
	if s == whole {
		return 1
	}
	return ranks
}

// A flow says who the peers are.
type flow uint8

const (
	amongAll flow = iota
	toRoot
	fromRoot
	alongEdges
)

var forms = [...]form{
	coll.Barrier:    {},
	coll.Bcast:      {send: whole, recv: whole, flow: fromRoot},
	coll.Gather:     {send: whole, recv: even, flow: toRoot},
	coll.Gatherv:    {send: whole, recv: counted, flow: toRoot},
	coll.Scatter:    {send: even, recv: whole, flow: fromRoot},
	coll.Scatterv:   {send: counted, recv: whole, flow: fromRoot},
	coll.Allgather:  {send: whole, recv: even},
	coll.Allgatherv: {send: whole, recv: counted},
	coll.Alltoall:   {send: even, recv: even},
	coll.Alltoallv:  {send: counted, recv: counted},
	coll.Alltoallw:  {send: separate, recv: separate},

	coll.Reduce:             {send: whole, recv: whole, reduces: true, flow: toRoot},
	coll.Allreduce:          {send: whole, recv: whole, reduces: true},
	coll.Scan:               {send: whole, recv: whole, reduces: true},
	coll.Exscan:             {send: whole, recv: whole, reduces: true},
	coll.ReduceScatter:      {send: counted, recv: whole, reduces: true},
	coll.ReduceScatterBlock: {send: even, recv: whole, reduces: true},

	coll.NeighborAllgather:  {send: whole, recv: even, flow: alongEdges},
	coll.NeighborAllgatherv: {send: whole, recv: counted, flow: alongEdges},
	coll.NeighborAlltoall:   {send: even, recv: even, flow: alongEdges},
	coll.NeighborAlltoallv:  {send: counted, recv: counted, flow: alongEdges},
	coll.NeighborAlltoallw:  {send: separate, recv: separate, flow: alongEdges},
}
