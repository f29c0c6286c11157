package replay

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// A plan is the schedules of all the ranks in a meeting, with each send joined
// to its receive. Meetings with the same arguments share one.
type plan struct {
	id       int
	ops      []op
	members  []strand
	messages []message
	longest  int64 // of its messages between hosts, or of all if there are none
	spread   bool  // there are some
	shared   bool  // by several meetings
}

// planAll returns the plan of each meeting, or nil for one whose ranks disagree,
// and the number of different plans.
func planAll(p *Planner, meetings [][]attendee) (plans []*plan, distinct int, err error) {
	plans = make([]*plan, len(meetings))
	known, w := make(map[string]*plan), planWriter{planner: p}
	var key []byte
	for i, attendees := range meetings {
		if attendees == nil {
			continue
		}
		key = binary.AppendVarint(key[:0], int64(attendees[0].event.Comm))
		if key = append(key, 0); p.onCores(int32(i)) {
			key[len(key)-1] = 1
		}
		for _, a := range attendees {
			key = binary.AppendVarint(append(key, byte(a.event.Mode)), a.event.Bytes)
			key = binary.AppendVarint(binary.AppendVarint(key, int64(a.event.Tag)), int64(a.event.Peer))
		}
		x, found := known[string(key)]
		if !found {
			if x, err = w.write(attendees, len(known)); err != nil {
				return nil, 0, err
			}
			known[string(key)] = x
		} else if x != nil {
			x.shared = true
		}
		plans[i] = x
	}
	return plans, len(known), nil
}

// A planWriter keeps its room from one plan to the next.
type planWriter struct {
	planner         *Planner
	steps           []Step
	ops             []op
	messages        []message
	sends, receives []half
}

// A half is one side of a message.
type half struct {
	from, to    int32
	start, wait int32 // its ops
}

func (w *planWriter) write(attendees []attendee, id int) (x *plan, err error) {
	x = &plan{id: id, members: make([]strand, len(attendees))}
	w.ops, w.messages, w.sends, w.receives = w.ops[:0], w.messages[:0], w.sends[:0], w.receives[:0]
	for i, a := range attendees {
		if w.steps, err = w.planner.Steps(w.steps[:0], int(a.rank), a.event); err != nil {
			return nil, err
		}
		first := int32(len(w.ops))
		w.addSteps(a.rank)
		x.members[i] = strand{first, int32(len(w.ops))}
	}
	if !w.pair() {
		return nil, nil
	}
	x.ops, x.messages = slices.Clone(w.ops), slices.Clone(w.messages)
	hosts := w.planner.placement.Hosts
	for _, send := range w.sends {
		bytes, far := x.messages[x.ops[send.start].id].bytes, hosts[send.from] != hosts[send.to]
		if far && !x.spread || far == x.spread && bytes > x.longest {
			x.longest, x.spread = bytes, far
		}
	}
	return x, nil
}

func (w *planWriter) addSteps(rank int32) {
	sends, receives := len(w.sends), len(w.receives) // before the present round
	launched := false
	emit := func(kind opKind, id int32) (index int32) {
		w.ops = append(w.ops, op{id, kind})
		return int32(len(w.ops) - 1)
	}
	for _, s := range append(w.steps, Step{Action: coll.Wait}) {
		switch s.Action {
		case coll.Send:
			w.sends = append(w.sends, half{from: rank, to: s.Peer, start: emit(opSend, int32(len(w.messages)))})
			w.messages = append(w.messages, message{bytes: s.Bytes, from: rank, to: s.Peer, uses: 4})
		case coll.Receive:
			w.receives = append(w.receives, half{from: s.Peer, to: rank, start: emit(opPost, 0)})
		case coll.Wait:
			if !launched {
				launched = true
				emit(opLaunch, 0)
			}
			for ; receives < len(w.receives); receives++ {
				w.receives[receives].wait = emit(receiving(receives, len(w.receives)), 0)
			}
			for ; sends < len(w.sends); sends++ {
				emit(opSent, w.ops[w.sends[sends].start].id)
			}
		default:
			for rest := s.Bytes; rest > 0; rest -= math.MaxInt32 {
				emit(opWork, int32(min(rest, math.MaxInt32)))
			}
		}
	}
}

// pair gives each receive its message, and reports whether none is left over.
func (w *planWriter) pair() bool {
	byRoute := func(a, b half) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.start, b.start))
	}
	slices.SortFunc(w.sends, byRoute)
	slices.SortFunc(w.receives, byRoute)
	return slices.EqualFunc(w.sends, w.receives, func(send, receive half) bool {
		id := w.ops[send.start].id
		w.ops[receive.start].id, w.ops[receive.wait].id = id, id
		return send.from == receive.from && send.to == receive.to
	})
}
