package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

func analysed(t *trace.Trace) *analysis.Analysis {
	link := machine.Link{Pieces: []machine.Piece{{Alpha: 1e-3, Beta: 1e-6}}, Eager: 1000}
	a, err := analysis.On(t, &machine.Machine{Memory: link, Network: link})
	if err != nil {
		panic(err)
	}
	return a
}

// ring is a job in which rank 1 is slow, and keeps its neighbour and then everyone waiting.
func ring(ranks, steps int) *trace.Trace {
	const ms = time.Millisecond
	return tracetest.Make(ranks, ranks, func(rank int, s tracetest.Script) {
		for range steps {
			start := s.End
			if s.Compute(2 * ms); rank == 1 {
				s.Compute(10 * ms)
			}
			s.Send((rank+1)%ranks, 1000, ms)
			if rank == 2 {
				s.Recv(1, 1000, 11*ms)
			} else {
				s.Recv((rank+ranks-1)%ranks, 1000, ms/2)
			}
			s.Collective("Barrier", 0, 0, start+15*ms-s.End)
		}
	})
}

// renamed gives all the text in a trace that a user controls.
func renamed(t *trace.Trace, text string) *trace.Trace {
	t.Command, t.Network, t.Hosts[0].Name = []string{"a", text}, text, text
	for i := range t.Sites {
		t.Sites[i] = trace.Site{Call: text, Function: text, File: text, Line: i}
	}
	return t
}

// hung is a job whose rank 0 has sent with the wrong tag, and whose other ranks wait in a ring.
func hung(ranks int) *trace.Trace {
	return tracetest.Make(ranks, ranks, func(rank int, s tracetest.Script) {
		if s.Compute(time.Millisecond); rank == 0 {
			s.Send(1, 8, time.Millisecond)
			s.Call("Barrier", time.Minute, trace.Event{Kind: trace.Collective})
		} else {
			s.Call("Recv", time.Minute, trace.Event{Kind: trace.Receive, Peer: int32(rank - 1), Tag: 6})
		}
		if rank == ranks-1 {
			s.Collective("Barrier", 0, 0, 0) // only for its shape
			s.Calls, s.Events = s.Calls[:1], s.Events[:1]
		}
		s.Finished, s.Calls[len(s.Calls)-1].Open = false, true
	})
}

func ExampleTracePage() {
	if err := TracePage(analysed(ring(3, 10)), 0).WriteText(os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output:
	// A trace: 3 ranks on host0, 150 ms
	//
	// The ranks spent 36% of their time computing, 44% waiting and 20% transferring. The ratio of
	//    communication to computation is 1.81.
	// The costliest wait is imbalance, with 24% of the time: ranks 0-1 waited 110 ms in Barrier at
	//    main.go:3, all for rank 2 to reach it. Rank 2 itself waited 90.0 ms in Recv at main.go:2 for
	//    rank 1.
	// The critical path is 80% computation, 13% latency and 6.7% bandwidth. Its longest part, with 80%, is
	//    computing before Send at main.go:1, all on rank 1.
	//
	// Waits
	//    kind          in                        time   share   longest for
	//    imbalance     Barrier at main.go:3    110 ms     24%   rank 2
	//    late sender   Recv at main.go:2      90.0 ms     20%   rank 1 at main.go:1
	//
	// Critical path
	//    where                                   time   share   latency   bandwidth   longest on
	//    computing before Send at main.go:1    120 ms     80%                         rank 1
	//    Recv at main.go:2                    20.0 ms     13%   10.0 ms     10.0 ms   rank 2
	//    Barrier at main.go:3                 10.0 ms    6.7%   10.0 ms         0 s   rank 1 (90%)
	//
	// Source lines
	//    call                   count      time   share   waiting      sent
	//    Barrier at main.go:3      30    140 ms     31%    110 ms
	//    Recv at main.go:2         30    120 ms     27%   90.0 ms
	//    Send at main.go:1         30   30.0 ms    6.7%             30.0 kB
	//
	// Ranks
	//    rank   computing   transferring   late sender   imbalance   of path
	//       0     20.0 ms        25.0 ms           0 s      105 ms      0.7%
	//       1      120 ms        25.0 ms           0 s     5.00 ms       86%
	//       2     20.0 ms        40.0 ms       90.0 ms         0 s       13%
	//
	// Traffic: the 3 heaviest of 6 pairs
	//    from    to   messages     bytes   point-to-point   collective
	//       0     1         20   10.0 kB          10.0 kB          0 B
	//       1     2         20   10.0 kB          10.0 kB          0 B
	//       2     0         20   10.0 kB          10.0 kB          0 B
	//     all   all         90   30.0 kB          30.0 kB          0 B
}

func traceText(t *testing.T, job *trace.Trace) (text, html string) {
	t.Helper()
	var forTerminal, forBrowser strings.Builder
	p := TracePage(analysed(job), 0)
	if err := p.WriteText(&forTerminal); err != nil {
		t.Fatal(err)
	}
	if err := p.WriteHTML(&forBrowser); err != nil {
		t.Fatal(err)
	}
	return forTerminal.String(), forBrowser.String()
}

func TestAHungJobComesFirst(t *testing.T) {
	text, _ := traceText(t, hung(3))
	const want = `
The job did not finish
Every rank that had not finished was in a call, as in a deadlock.
   - rank 0: in Barrier at main.go:2, for ranks 1-2, which never came
   - rank 1: in Recv at main.go:3, for a message from rank 0 with tag 6
   - rank 2: in Recv at main.go:3, for a message from rank 1 with tag 6
   - rank 1 never received 8 B with tag 0, from rank 0's Send at main.go:1
`
	if _, rest, _ := strings.Cut(text, "\n"); !strings.HasPrefix(rest, want) {
		t.Errorf("got\n%s\nwant it to start with%s", text, want)
	}
}

func TestTracePagesAreBounded(t *testing.T) {
	for name, job := range map[string]*trace.Trace{"wide": ring(5000, 2), "long": ring(64, 333), "hung": hung(5000)} {
		for rank := range job.Ranks { // as many sites as ranks
			job.Ranks[rank].Calls[0].Site = int32(len(job.Sites))
			job.Sites = append(job.Sites, trace.Site{Call: strings.Repeat("x", 1000), File: "main.go", Line: rank})
		}
		if text, html := traceText(t, job); strings.Count(text, "\n") > 60 || len(text) > 8000 || len(html) > 400<<10 {
			t.Errorf("%s: %d bytes of HTML, and\n%s", name, len(html), text)
		}
	}
}

func TestTracedTextStaysText(t *testing.T) {
	const name = "=<b>\x1b[2J\u202e\"\n"
	for _, job := range []*trace.Trace{renamed(ring(3, 1), name), renamed(hung(3), name)} {
		if text, html := traceText(t, job); strings.ContainsAny(text+html, "\x1b\u202e") || strings.Contains(html, "=<b>") {
			t.Errorf("got\n%s\n%s", text, html)
		}
		var out bytes.Buffer
		if err := (Files{CSV: stdio}).Save(&out, TraceData(analysed(job)), nil); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(&out).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if strings.Contains("\x00"+strings.Join(row, "\x00"), "\x00=") {
				t.Fatalf("a formula in %q", row)
			}
		}
	}
}

func TestTraceJSONIsAReport(t *testing.T) {
	var out bytes.Buffer
	if err := (Files{JSON: stdio}).Save(&out, TraceData(analysed(ring(3, 10))), nil); err != nil {
		t.Fatal(err)
	}
	r, err := parseJSON(out.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for metric, want := range map[string]float64{
		"time": 0.15, "computing": 0.16, "late_sender": 0.09, "point_to_point_bytes": 30000,
		"path_computation": 0.12, "path_latency": 0.02, "path_bandwidth": 0.01,
	} {
		if got := r.Select("trace", metric); len(got) != 1 || got[0].Value != want {
			t.Errorf("%s: got %v, want %v", metric, got, want)
		}
	}
	if got := r.Select("trace-wait", "late_sender"); len(got) != 1 || got[0].Params.String() != "peer=1, peer_site=0, site=1" {
		t.Errorf("the late sender is %v", got)
	}
}
