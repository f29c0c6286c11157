package trace

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// golden was written by the first release, and is never to be made afresh. Its three
// ranks are on two hosts, and rank 0 sleeps for 20 ms before its first Send.
const golden = "testdata/version1.trace"

func TestAStoredTraceOpensWhole(t *testing.T) {
	tr, err := Open(golden)
	if err != nil {
		t.Fatal(err)
	}
	checkTimes(t, tr)
	hosts := []Host{{Name: "a", Cores: 2, Doubt: 45763}, {Name: "b", Cores: 2, Doubt: 148156}}
	if tr.Command[0] != "./sample" || tr.Network != "TCP" || !slices.Equal(tr.Hosts, hosts) || tr.Cut || tr.Meetings != 12 ||
		(tr.Duration()-191146*time.Microsecond).Abs() > time.Microsecond {
		t.Errorf("got %q over %q on %v, cut: %v, with %d meetings in %v", tr.Command, tr.Network, tr.Hosts, tr.Cut, tr.Meetings, tr.Duration())
	}
	const ending = " Allgatherv:30 Split:31 Allreduce:33 WinAllocate:34 Fence:36 Put:37 Fence:38 WinFree:39 Finalize:11"
	for rank, want := range []string{
		"Sendrecv:16 Send:20 Send:21" + ending + " [80 from 2 80 from 2 80 from 2]",
		"Sendrecv:16 Probe:23 Recv:24" + ending + " [80 from 0 80 from 0 80 from 0 800 from 0]",
		"Sendrecv:16 Irecv:26 Test:27" + ending + " [80 from 1 80 from 1 80 from 1 800 from 0]",
	} {
		var calls, messages []string
		r := &tr.Ranks[rank]
		for _, c := range r.Calls {
			calls = append(calls, fmt.Sprint(tr.Sites[c.Site].Call, ":", tr.Sites[c.Site].Line))
		}
		for _, e := range r.Events {
			if e.Kind == Receive && e.Link != None {
				messages = append(messages, fmt.Sprint(e.Bytes, " from ", e.Peer))
			}
		}
		if got := fmt.Sprint(strings.Join(slices.Compact(calls), " "), " ", messages); got != want || !r.Finished {
			t.Errorf("rank %d: got %s, want %s", rank, got, want)
		}
	}
	if calls := tr.Ranks[0].Calls; calls[3].Begin-calls[2].End < 20*time.Millisecond {
		t.Errorf("rank 0 sleeps for %v", calls[3].Begin-calls[2].End)
	}
}

func TestAStoredTraceOpensWhereverItIsCut(t *testing.T) {
	file := readFile(t, golden)
	for n := len(framed(piecesOf(file)[0])); n < len(file); n += 37 {
		tr, err := Read(bytes.NewReader(file[:n]))
		if err != nil || !tr.Cut {
			t.Fatalf("%d bytes: got %v, or a trace that is not marked as cut", n, err)
		}
		checkTimes(t, tr)
	}
}

// FuzzRead reads each input as a file, and also puts it into the pieces of a real
// one, with the right checksums, which the fuzzer would never find.
func FuzzRead(f *testing.F) {
	file := readFile(f, golden)
	pieces := piecesOf(file)
	f.Add(file, 0)
	f.Add(Simulation{Machine: "ipsc860"}.Piece(), 1)
	for i, piece := range pieces {
		f.Add(piece, i)
	}
	f.Fuzz(func(t *testing.T, input []byte, i int) {
		changed := append([][]byte(nil), pieces...)
		changed[uint(i)%uint(len(pieces))] = input
		for _, file := range [][]byte{input, framed(changed...)} {
			if tr, err := Read(bytes.NewReader(file)); err == nil {
				checkTimes(t, tr)
			}
		}
	})
}

func checkTimes(t *testing.T, tr *Trace) {
	for rank := range tr.Ranks {
		r := &tr.Ranks[rank]
		if r.Start < 0 || r.End < r.Start || tr.Hosts[r.Host].Cores < 1 || tr.Hosts[r.Host].Doubt < 0 {
			t.Fatalf("rank %d lasts from %v to %v, on %+v", rank, r.Start, r.End, tr.Hosts[r.Host])
		}
		for _, c := range r.Calls {
			if c.Begin < r.Start || c.End < c.Begin || r.End < c.End {
				t.Fatalf("rank %d lasts from %v to %v, and has the call %+v", rank, r.Start, r.End, c)
			}
		}
		for i := range r.Events {
			r.Time(&r.Events[i])
		}
	}
}
