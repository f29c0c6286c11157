package trace

// Link finds the partner of each Send, Receive and Probe, and numbers the
// meetings. Messages with one envelope never overtake each other, so the n'th
// that was sent went to the n'th receive that took one.
func (t *Trace) Link() {
	p := post{t, make(map[route]*queue), make(map[envelope]*queue)}
	meetings := make([][]int32, len(t.Comms)) // by communicator, in order
	t.Meetings = 0
	for rank := range int32(len(t.Ranks)) {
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
				queueAt(p.sent, route{e.Comm, rank, e.Peer}).push(events, int32(i))
			case e.Kind != Done:
				e.Link = None
			}
		}
	}
	for rank := range int32(len(t.Ranks)) {
		for i := range t.Ranks[rank].Events {
			e := &t.Ranks[rank].Events[i]
			if e.Kind != Receive && e.Kind != Probe || e.Mode&Failed != 0 {
				continue
			}
			if q := p.find(envelope{route{e.Comm, e.Peer, rank}, e.Tag}); q != nil {
				if e.Link = q.first; e.Kind == Receive {
					q.pop(t.Ranks[e.Peer].Events, int32(i))
				}
			}
		}
	}
	for r, q := range p.sent {
		q.abandon(t.Ranks[r.from].Events)
	}
	for v, q := range p.passed {
		q.abandon(t.Ranks[v.from].Events)
	}
}

// A post has the sends that no receive has taken. Most are taken in their order, so
// only those that a receive has passed over are kept by tag, of which there may be millions.
type post struct {
	*Trace
	sent   map[route]*queue
	passed map[envelope]*queue
}

type route struct{ comm, from, to int32 }

type envelope struct {
	route
	tag int32
}

// find returns the queue that starts with the next send of an envelope, or nil.
func (p *post) find(v envelope) *queue {
	if q := p.passed[v]; q != nil && q.first != None {
		return q
	}
	for q := p.sent[v.route]; q != nil && q.first != None; {
		events, first := p.Ranks[v.from].Events, q.first
		if events[first].Tag == v.tag {
			return q
		}
		q.pop(events, None)
		queueAt(p.passed, envelope{v.route, events[first].Tag}).push(events, first)
	}
	return nil
}

// A queue is some of a rank's sends, chained through their Links.
type queue struct{ first, last int32 }

func queueAt[K comparable](queues map[K]*queue, key K) *queue {
	q := queues[key]
	if q == nil {
		q = &queue{first: None}
		queues[key] = q
	}
	return q
}

func (q *queue) push(events []Event, send int32) {
	if q.first == None {
		q.first = send
	} else {
		events[q.last].Link = send
	}
	q.last, events[send].Link = send, None
}

// pop removes the first send, and gives it a partner.
func (q *queue) pop(events []Event, partner int32) {
	send := &events[q.first]
	q.first, send.Link = send.Link, partner
}

func (q *queue) abandon(events []Event) {
	for q.first != None {
		q.pop(events, None)
	}
}
