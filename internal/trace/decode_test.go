package trace

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// streamOf returns the stream of a rank of two, in which the world is communicator 0, and
// site 0 is defined.
func streamOf(write func(e *Encoder)) (stream []byte) {
	memory := make([]byte, 16*MinSpool)
	tap := NewTap(memory)
	drain := func(bool) bool {
		tap.Drain(func(piece []byte) { stream = append(stream, piece...) })
		return true
	}
	e := NewEncoder(NewSpool(memory, ClockOf(func() int64 { return 0 }), drain))
	e.Comm(0, 0, Group{Size: 2, Stride: 1}, Group{})
	e.Site(Site{"Call", "main.main", "main.go", 7})
	write(e)
	drain(true)
	return stream
}

func decoded(streams ...[]byte) (*Trace, error) {
	t := &Trace{Ranks: make([]Rank, len(streams))}
	err := t.decode(streams, slices.Repeat([]func(int64) time.Duration{func(ticks int64) time.Duration { return time.Duration(ticks) }}, len(streams)))
	if err == nil {
		t.Link()
	}
	return t, err
}

// everything writes every kind of record.
func everything(e *Encoder) {
	var a, b Thread
	comm := int64(e.Comm(8, 1, Group{Size: 2, Ranks: []int32{1, 0}}, Group{}))
	shape := int64(e.Shape(AppendShape(nil, &Shape{Operation: "Allgatherv", Offsets: []int{0, 3, 9}, Ins: []int{3}, Outs: []int{3, 6}})))
	e.Do(&a, &Entry{Time: 20}, VerbReceive, 0, Anyone, 5, 0, 2000)
	e.Do(&b, &Entry{Time: 10}, VerbSsend, 0, 0, 5, 64, 0)
	e.End(&a, 25)
	e.Aside(VerbHold, -1, 2000, 0, 0)
	e.Begin(&a, &Entry{Time: 30})
	e.EndVain(&a, 31)
	e.Spin(&a, 4, 40)
	e.Resume(&a, 0)
	e.Do(&a, nil, VerbReceived, -1, 0, 5, 64, 0)
	e.End(&a, 42)
	e.Step(&b, 45)
	e.Do(&b, nil, VerbCollective, comm, 0, shape, 9, 0)
	e.End(&b, 50)
	e.Used(7, 33)
	e.Leave(60)
}

func TestAStreamComesBack(t *testing.T) {
	got, err := decoded(streamOf(everything), nil)
	want := &Trace{
		Ranks: []Rank{{End: 60, Finished: true, Process: 7, Used: 33, Calls: []Call{
			{Begin: 10, End: 45, Thread: 1}, {Begin: 20, End: 25}, {Begin: 30, End: 42, Polls: 5}, {Begin: 45, End: 50, Thread: 1, Continued: true},
		}, Events: []Event{
			{Kind: Receive, Call: 1, Tag: 5, Bytes: 64, Link: 1},
			{Kind: Send, Mode: Synchronous, Tag: 5, Bytes: 64},
			{Kind: Done, Call: 2},
			{Kind: Done, Link: 1},
			{Kind: Collective, Call: 3, Comm: 1, Bytes: 9},
			{Kind: Done, Call: 3, Link: 4},
		}}, {}},
		Sites:    []Site{{"Call", "main.main", "main.go", 7}},
		Comms:    []Comm{{Ranks: []int32{0, 1}}, {Ranks: []int32{1, 0}}},
		Shapes:   []Shape{{Operation: "Allgatherv", Offsets: []int{0, 3, 9}, Ins: []int{3}, Outs: []int{3, 6}}},
		Meetings: 1,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and\n%+v, want\n%+v", err, got, want)
	}
}

func TestAStreamMayEndAnywhere(t *testing.T) {
	stream := streamOf(everything)
	for n := range stream {
		got, err := decoded(stream[:n], nil)
		if err != nil || got.Ranks[0].Finished {
			t.Fatalf("%d bytes gave %v and %+v", n, err, got)
		}
		checkSound(t, got)
	}
}

func TestImpossibleStreamsAreRefused(t *testing.T) {
	call := func(v Verb, subject, peer, tag, bytes int64) func(*Encoder) {
		return func(e *Encoder) {
			e.Shape(AppendShape(nil, &Shape{Operation: "Bcast"}))
			e.Shape(AppendShape(nil, &Shape{Operation: "Alltoallv", Ins: []int{1, 2, 3}}))
			e.Do(new(Thread), &Entry{}, v, subject, peer, tag, bytes, 0)
		}
	}
	comm := func(own, remote Group) func(*Encoder) { return func(e *Encoder) { e.Comm(2, 0, own, remote) } }
	for _, c := range []struct {
		want  string
		write func(*Encoder)
	}{
		{"a site is 1", func(e *Encoder) { e.Begin(new(Thread), &Entry{Site: 1}) }},
		{"in turn", func(e *Encoder) { e.End(new(Thread), 1) }},
		{"has not begun", func(e *Encoder) { e.Spin(new(Thread), 1, 1) }},
		{"after the end", func(e *Encoder) { e.Leave(1); e.Leave(2) }},
		{"unknown code", func(e *Encoder) { e.write([]byte{0xf0}) }},
		{"out of order", func(e *Encoder) { e.Shape(AppendShape(nil, &Shape{Offsets: []int{0, 2, 1}})) }},
		{"communicator 1", call(VerbSend, 1, 0, 0, 0)},
		{"peer 2", call(VerbSend, 0, 2, 0, 0)},
		{"peer -1", call(VerbPut, 0, Anyone, 0, 0)},
		{"-8 bytes", call(VerbReceive, 0, 0, 0, -8)},
		{"does not fit", call(VerbCollective, 0, 2, 0, 0)},
		{"does not fit", call(VerbCollective, 0, 0, 1, 0)},
		{"has not started", call(VerbHold, 1, 0, 0, 0)},
		{"not in its communicator", comm(Group{Size: 1, First: 1}, Group{})},
		{"beyond the job", comm(Group{Size: 2, Stride: 2}, Group{})},
		{"rank 0 twice", comm(Group{Size: 1}, Group{Size: 2, Stride: 1})},
	} {
		if _, err := decoded(streamOf(c.write), nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestGroupsCannotOutgrowTheirStream(t *testing.T) {
	streams := make([][]byte, 1<<14)
	streams[0] = streamOf(func(e *Encoder) {
		for size := range 200 {
			e.Comm(2, 0, Group{Size: len(streams) - size, Stride: 1}, Group{})
		}
	})
	if _, err := decoded(streams...); err == nil || !strings.Contains(err.Error(), "too many") {
		t.Errorf("got %v", err)
	}
}

// checkSound checks what the users of a trace rely on.
func checkSound(t *testing.T, job *Trace) {
	for _, r := range job.Ranks {
		for i, c := range r.Calls {
			if _ = job.Sites[c.Site]; c.Begin < r.Start || c.End < c.Begin || c.End > r.End || i > 0 && c.Begin < r.Calls[i-1].Begin {
				t.Fatalf("call %d is %+v", i, c)
			}
		}
		done := make([]bool, len(r.Events))
		for i, e := range r.Events {
			switch _ = r.Calls[e.Call]; e.Kind {
			case Done:
				if int(e.Link) >= i || r.Events[e.Link].Kind >= Done || done[e.Link] {
					t.Fatalf("event %d is %+v", i, e)
				}
				done[e.Link] = true
			case Collective:
				_, _ = job.Shapes[e.Tag], job.Comms[e.Comm].Ranks[0]
			default:
				if _ = job.Comms[e.Comm]; e.Link != None || e.Peer != Anyone {
					_ = job.Ranks[e.Peer]
				}
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(streamOf(everything), streamOf(func(e *Encoder) { halo(e, 0, 3) }))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if job, err := decoded(a, b); err == nil {
			checkSound(t, job)
		}
	})
}

// halo writes rounds of an Irecv, an Isend, a Waitall and a Send, with about a
// microsecond between them.
func halo(e *Encoder, peer int64, rounds int) {
	var (
		t      Thread
		now    int64
		random = rand.New(rand.NewPCG(1, 2))
	)
	for i := range 3 {
		e.Site(Site{Call: fmt.Sprint("Call", i)})
	}
	call := func(site int32, v Verb, subject, bytes, hold int64) {
		now += 2000 + random.Int64N(2000)
		e.Do(&t, &Entry{Time: now, Site: site}, v, subject, peer, 0, bytes, hold)
		if v == VerbReceived {
			e.Do(&t, nil, VerbDone, 2, 0, 0, 0, 0)
		}
		now += 200 + random.Int64N(200)
		e.End(&t, now)
	}
	for range rounds {
		call(0, VerbReceive, 0, 0, 1)
		call(1, VerbSend, 0, 8000, 2)
		call(2, VerbReceived, 1, 8000, 0)
		call(3, VerbBsend, 0, 8000, 0)
	}
}

func TestRepeatedCallsAreShort(t *testing.T) {
	if n := len(streamOf(func(e *Encoder) { halo(e, 0, 1000) })); n > 4*1000*9 {
		t.Errorf("4000 calls took %d bytes", n)
	}
}

func BenchmarkDecode(b *testing.B) {
	const rounds = 100_000
	stream := streamOf(func(e *Encoder) { halo(e, 0, rounds) })
	for b.Loop() {
		t := &Trace{Ranks: make([]Rank, 2)}
		if err := t.decode([][]byte{stream, stream}, []func(int64) time.Duration{(&timetable{to: 1 << 62, slope: 1}).time, (&timetable{to: 1 << 62, slope: 1}).time}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(2*6*rounds*b.N)/b.Elapsed().Seconds(), "events/s")
}
