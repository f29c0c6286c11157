package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/transport"
)

// maxCollective is the most bytes in a collective. Long ones go in segments, so
// this bounds the length of a schedule.
const maxCollective = 64 << 30

// A Step is a [coll.Step] without its memory. Every Action after coll.Wait is
// local work on Bytes.
type Step struct {
	Bytes  int64
	Peer   int32 // of a Send or Receive; a rank of the job
	Action coll.Action
}

// A Planner writes the schedules that a trace's collectives have under one
// placement. It serves one goroutine at a time.
type Planner struct {
	trace     *trace.Trace
	placement Placement
	ordinals  []int32     // by meeting: how many its communicator had before it
	sides     [][]side    // by communicator, once it is used
	kinds     []coll.Kind // by shape
	schedule  coll.Schedule
}

// A side is a group of a communicator. An intercommunicator has two.
type side struct {
	coll.Group
	hosts, cores *coll.Placement
}

// NewPlanner returns the planner for a linked trace.
func NewPlanner(t *trace.Trace, placement Placement) *Planner {
	p := &Planner{
		trace: t, placement: placement,
		ordinals: make([]int32, t.Meetings), sides: make([][]side, len(t.Comms)), kinds: make([]coll.Kind, len(t.Shapes)),
	}
	held, seen := make([]int32, len(t.Comms)), make([]bool, t.Meetings)
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Events {
			if e := &t.Ranks[rank].Events[i]; e.Kind == trace.Collective && !seen[e.Link] {
				p.ordinals[e.Link], seen[e.Link] = held[e.Comm], true
				held[e.Comm]++
			}
		}
	}
	named := make(map[string]coll.Kind)
	for kind := coll.Barrier; kind <= coll.NeighborAlltoallw; kind++ {
		named[kind.String()] = kind
	}
	for i := range t.Shapes {
		p.kinds[i] = named[t.Shapes[i].Operation]
	}
	return p
}

// A Key is equal for those of a rank's Collective events that have the same steps.
type Key struct {
	bytes             int64
	comm, root, shape int32
	implied, onCores  bool
}

// Key returns the key of a Collective event.
func (p *Planner) Key(e *trace.Event) Key {
	return Key{e.Bytes, e.Comm, e.Peer, e.Tag, e.Mode&trace.Implied != 0, p.onCores(e.Link)}
}

// Steps appends the steps that a rank takes for one of its Collective events.
func (p *Planner) Steps(steps []Step, rank int, e *trace.Event) (_ []Step, err error) {
	shape := &p.trace.Shapes[e.Tag]
	defer func() {
		// The algorithms trust their arguments, which here come from a file.
		if v := recover(); v != nil {
			err = errors.New("its arguments do not fit its communicator")
		}
		if err != nil {
			err = fmt.Errorf("rank %d's %s is impossible: %w", rank, shape.Operation, err)
		}
	}()
	own, remote, err := p.write(rank, e, shape)
	if err != nil {
		return nil, err
	}
	for _, s := range p.schedule.Steps {
		step, span := Step{Action: s.Action}, s.A
		if s.Action == coll.Receive {
			span = s.Dst
		}
		switch span.Buffer {
		case coll.InPiece:
			span.Len = shape.Ins[span.Offset]
		case coll.OutPiece:
			span.Len = shape.Outs[span.Offset]
		}
		if step.Bytes = int64(span.Len); step.Bytes < 0 {
			return nil, errors.New("a length is negative")
		}
		if s.Action < coll.Wait {
			if s.Peer < own.Size() {
				step.Peer = own.JobRank(s.Peer)
			} else {
				step.Peer = remote.JobRank(s.Peer - own.Size())
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// write makes p.schedule that of an event, and returns the groups that its peers are in.
func (p *Planner) write(rank int, e *trace.Event, shape *trace.Shape) (own, remote *side, err error) {
	sides := p.sidesOf(e.Comm)
	own, remote = &sides[0], &sides[1]
	member, found := own.Find(int32(rank))
	if !found {
		own, remote = remote, own
		member, found = own.Find(int32(rank))
	}
	call := coll.Call{
		Size: own.Size(), Rank: member, Remote: remote.Size(), Kind: p.kinds[e.Tag],
		Bytes: int(e.Bytes), Unit: max(shape.Unit, 1), Wide: shape.Wide,
		InPlace: shape.InPlace, Exact: shape.Exact, Crowded: p.placement.Crowded,
	}
	if call.Kind.Rooted() {
		call.Root = int(e.Peer)
	}
	offsets := shape.Offsets
	switch {
	case !found:
		return nil, nil, errors.New("the rank is not in its communicator")
	case call.Kind == 0:
		return nil, nil, errors.New("there is no such operation")
	case call.Remote == 0 && uint(call.Root) >= uint(call.Size), call.Remote > 0 && call.Root >= call.Remote:
		return nil, nil, fmt.Errorf("its root is %d", call.Root)
	case !slices.IsSorted(offsets) || len(offsets) > 0 && (offsets[0] != 0 || offsets[len(offsets)-1] > maxCollective):
		return nil, nil, errors.New("its blocks are out of order, or too long")
	case call.Bytes < 0 || call.Wide < 0 || float64(call.Bytes)*max(1, float64(call.Wide)/float64(call.Unit)) > maxCollective:
		return nil, nil, fmt.Errorf("it has %d bytes, and the limit is %d GiB", call.Bytes, maxCollective>>30)
	case e.Mode&trace.Implied != 0 && own.hosts == nil:
		call.Kind, call.Bytes, offsets = coll.Barrier, 0, nil
	case call.Kind >= coll.NeighborAllgather:
		call.Neighbours = &coll.Neighbours{Sources: shape.Sources, Destinations: shape.Destinations, Cartesian: shape.Cartesian}
	}
	call.As = call.Kind
	p.schedule.Hosts, p.schedule.Cores = own.hosts, nil
	if p.onCores(e.Link) {
		p.schedule.Cores = own.cores
	}
	p.schedule.Write(call, offsets)
	return own, remote, nil
}

// onCores reports whether a meeting's communicator has had time to find its cores.
func (p *Planner) onCores(meeting int32) bool {
	return p.placement.Cores > 0 && p.ordinals[meeting] >= coll.CallsBeforeCores
}

func (p *Planner) sidesOf(comm int32) []side {
	if p.sides[comm] == nil {
		c := &p.trace.Comms[comm]
		sides := []side{{Group: coll.NewGroup(c.Ranks)}, {Group: coll.NewGroup(c.Others)}}
		for i := range sides {
			sides[i].hosts = coll.Place(&sides[i].Group, p.placement.Hosts)
		}
		if p.placement.Cores > 0 && len(c.Others) == 0 {
			crowd := transport.Crowd{Ranks: len(p.trace.Ranks), Cores: p.placement.Cores}
			sides[0].cores = coll.PlaceOnCores(&sides[0].Group, crowd.CoreOf)
		}
		p.sides[comm] = sides
	}
	return p.sides[comm]
}
