package trace

// Link finds the partner of each Send, Receive and Probe, and numbers the
// meetings. Messages with one envelope never overtake each other, so the n'th
// that was sent went to the n'th receive that took one.
func (t *Trace) Link() {
	type envelope struct{ comm, from, to, tag int32 }
	type queue struct{ first, last int32 } // of sends, chained through their Links
	unmatched := make(map[envelope]*queue)
	meetings := make([][]int32, len(t.Comms)) // by communicator, in order
	t.Meetings = 0
	for rank := range t.Ranks {
		events, attended := t.Ranks[rank].Events, make(map[int32]int)
		for i := range events {
			switch e := &events[i]; {
			case e.Kind == Collective:
				n := attended[e.Comm]
				if attended[e.Comm]++; n == len(meetings[e.Comm]) {
					meetings[e.Comm] = append(meetings[e.Comm], int32(t.Meetings))
					t.Meetings++
				}
				e.Link = meetings[e.Comm][n]
			case e.Kind == Send && e.Mode&Failed == 0:
				e.Link = None
				v := envelope{e.Comm, int32(rank), e.Peer, e.Tag}
				if q := unmatched[v]; q == nil {
					unmatched[v] = &queue{int32(i), int32(i)}
				} else {
					events[q.last].Link, q.last = int32(i), int32(i)
				}
			case e.Kind != Done:
				e.Link = None
			}
		}
	}
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Events {
			e := &t.Ranks[rank].Events[i]
			if e.Kind != Receive && e.Kind != Probe || e.Mode&Failed != 0 {
				continue
			}
			q := unmatched[envelope{e.Comm, e.Peer, int32(rank), e.Tag}]
			if q == nil || q.first == None {
				continue
			}
			if e.Link = q.first; e.Kind == Receive {
				send := &t.Ranks[e.Peer].Events[q.first]
				q.first, send.Link = send.Link, int32(i)
			}
		}
	}
	for v, q := range unmatched {
		for events := t.Ranks[v.from].Events; q.first != None; {
			send := &events[q.first]
			q.first, send.Link = send.Link, None
		}
	}
}
