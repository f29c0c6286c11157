package check

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/bench/check/probe"
	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
)

// A fault changes a fake probe's reply, or with false hangs it up.
type fault func(rank int, o probe.Order, r *probe.Reply) bool

// fakes returns hosts whose probes answer at once, with even figures.
func fakes(n int, f fault) (targets []Target) {
	for rank := range n {
		name := "h" + strconv.Itoa(rank)
		targets = append(targets, Target{Name: name, Entry: name, Rank: rank, Open: func(context.Context) (io.ReadWriteCloser, error) {
			near, far := net.Pipe()
			go func() {
				defer far.Close()
				for decoder := json.NewDecoder(far); ; {
					var o probe.Order
					if decoder.Decode(&o) != nil {
						return
					}
					reply := probe.Reply{Host: &judge.Host{Machine: name, Cores: 4}}
					for range max(len(o.Peers), 1) {
						reply.Results = append(reply.Results, probe.Result{Value: 1e9, NIC: judge.NIC{Name: "eth0", MTU: 1500}})
					}
					if o.Task == probe.Echo {
						reply.Results[0].Value = 1e-5
					}
					if !f(rank, o, &reply) || json.NewEncoder(far).Encode(reply) != nil {
						return
					}
				}
			}()
			return near, nil
		}})
	}
	return targets
}

func sound(int, probe.Order, *probe.Reply) bool { return true }

func config() Config {
	return Config{Silence: time.Minute, Progress: func(float64) {}, Command: func(hosts []Target) string {
		command := "check"
		for _, h := range hosts {
			command += " " + h.Entry
		}
		return command
	}}
}

func mustRun(t *testing.T, targets []Target, c Config) (*Record, *report.Report) {
	t.Helper()
	record, results, err := Run(t.Context(), targets, c)
	if err != nil {
		t.Fatal(err)
	}
	return record, results
}

func TestRoundsHoldEveryPairOnce(t *testing.T) {
	for n := 2; n < 40; n++ {
		seen := make(map[judge.Pair]bool)
		all := rounds(n)
		for _, round := range all {
			busy := make(map[int]bool)
			for _, p := range round {
				if seen[p] || busy[p.From] || busy[p.To] || p.From >= p.To || p.To >= n {
					t.Fatalf("of %d hosts, %v is misplaced in %v", n, p, round)
				}
				seen[p], busy[p.From], busy[p.To] = true, true, true
			}
		}
		if len(seen) != n*(n-1)/2 || len(all) > n {
			t.Errorf("%d hosts have %d pairs in %d rounds", n, len(seen), len(all))
		}
	}
}

func TestBatchesKeepHostsApart(t *testing.T) {
	var subjects []judge.Subject
	for _, p := range slices.Concat(rounds(40)...) {
		subjects = append(subjects, judge.Subject{Pair: p})
	}
	all := batches(subjects, 5)
	for _, batch := range all {
		busy := make(map[int]bool)
		for _, s := range batch {
			busy[s.From], busy[s.To] = true, true
		}
		if len(batch) > 5 || len(busy) != 2*len(batch) {
			t.Fatalf("a batch is %v", batch)
		}
	}
	if len(slices.Concat(all...)) != len(subjects) || len(all) > len(subjects)/4 {
		t.Errorf("%d subjects are in %d batches", len(slices.Concat(all...)), len(all))
	}
}

func TestFaultsOfManyKindsAtOnce(t *testing.T) {
	const n = 40
	pulls := 0
	targets := fakes(n, func(rank int, o probe.Order, r *probe.Reply) bool {
		for i, peer := range o.Peers {
			if peer.Rank == 7 || rank == 7 {
				r.Results[i] = probe.Result{Error: "no connection"}
			} else if peer.Rank == 20 && rank == 30 && o.Task == probe.Pull {
				r.Results[i] = probe.Result{Error: "damaged", Wrong: true}
			}
		}
		switch {
		case rank == 9 && o.Task == probe.Memory:
			r.Results[0] = probe.Result{Error: "a bit has flipped", Wrong: true}
		case rank == 11 && o.Task == probe.Linpack:
			r.Results[0] = probe.Result{Error: "the residual is large", Wrong: true}
		case rank == 13 && o.Task == probe.Pull:
			pulls++
			return pulls < 10
		}
		return true
	})
	targets[2].Open = func(context.Context) (io.ReadWriteCloser, error) { return nil, errors.New("No route to host") }
	targets[3].Open = func(context.Context) (io.ReadWriteCloser, error) { return nil, errors.New("Permission denied") }
	c := config()
	c.BurnIn = time.Nanosecond
	record, _ := mustRun(t, targets, c)
	var got []string
	for _, f := range record.Findings {
		got = append(got, f.Reason)
	}
	want := []string{
		"h2 is unreachable: No route to host", "h3 is unreachable: Permission denied", "h9 gives wrong answers: a bit has flipped",
		"h11 gives wrong answers: the residual is large", "h13 stopped answering: its probe has ended",
		"the link from h20 to h30 damages data", "h7 fails the bandwidth test: no connection",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"h2", "h7", "h9", "h11", "h13"}, record.Drain); diff != "" {
		t.Error(diff)
	}
	if got := record.Findings[2].Repeat; got != "check h0 h1 h4 h9 --only memory" {
		t.Errorf("the command is %q", got)
	}
}

func TestACutUplinkDrainsNobody(t *testing.T) {
	const n, rack = 48, 40
	record, _ := mustRun(t, fakes(n, func(rank int, o probe.Order, r *probe.Reply) bool {
		for i, peer := range o.Peers {
			if (peer.Rank < rack) != (rank < rack) {
				r.Results[i] = probe.Result{Error: "no connection"}
			}
		}
		return true
	}), config())
	if f := record.Findings; len(f) != 1 || f[0].Scope != judge.OnUplink || len(f[0].Hosts) != n-rack {
		t.Errorf("found %.900v", f)
	}
}

func TestPairsThatTakeTurnsAreNotAddedUp(t *testing.T) {
	now := time.Now()
	parts := []part{{4, now.Add(2 * time.Second)}, {4, now}, {4, now.Add(-time.Second / 4)}}
	if got := together(parts, time.Second); got != 7 {
		t.Errorf("the sum is %v, want 4 + 3 + 0", got)
	}
}

func TestLosingAllOthersIsNoVerdict(t *testing.T) {
	targets := fakes(4, func(rank int, o probe.Order, _ *probe.Reply) bool { return rank == 0 || o.Task != probe.Disk })
	targets[0].Local = true
	if _, _, err := Run(t.Context(), targets, config()); err == nil || !strings.Contains(err.Error(), "the fault may lie here") {
		t.Errorf("the error is %v", err)
	}
}

func TestAnInterruptedCheckBlamesNobody(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	targets := fakes(4, func(_ int, o probe.Order, _ *probe.Reply) bool {
		if o.Task == probe.Echo {
			cancel()
		}
		return true
	})
	if record, _, err := Run(ctx, targets, config()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", record, err)
	}
}

func TestAnInterruptedCheckGivesNoMoreOrders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var late atomic.Int64
		c := config()
		c.Progress = func(float64) {
			cancel()
			synctest.Wait() // for any orders to arrive
		}
		_, _, err := Run(ctx, fakes(8, func(int, probe.Order, *probe.Reply) bool {
			if ctx.Err() != nil {
				late.Add(1)
			}
			return true
		}), c)
		if err == nil || late.Load() > 0 {
			t.Errorf("%d orders followed, and the error is %v", late.Load(), err)
		}
	})
}

func TestALoneHostThatDiesInATestIsFaulty(t *testing.T) {
	c := config()
	c.BurnIn = time.Nanosecond
	record, _ := mustRun(t, fakes(1, func(_ int, o probe.Order, _ *probe.Reply) bool { return o.Task != probe.Linpack }), c)
	if verdict := record.Page(nil).Subtitle; !slices.Equal(record.Drain, []string{"h0"}) || !strings.HasPrefix(verdict, "h0 stopped answering in the burn-in") {
		t.Errorf("the verdict is %q, and drains %q", verdict, record.Drain)
	}
}

func TestEachRowOfTheCSVNamesItsHost(t *testing.T) {
	targets := fakes(3, sound)
	targets[2].Name = "=h2"
	record, results := mustRun(t, targets, config())
	var csv strings.Builder
	if err := (report.Files{CSV: "-"}).Save(&csv, results, record.Page(nil)); err != nil {
		t.Fatal(err)
	}
	for _, host := range []string{"h0", "h1", "'=h2"} {
		if !regexp.MustCompile("\n" + host + ",.*,check,compute,").MatchString(csv.String()) {
			t.Errorf("%s has no row of its own in\n%s", host, csv.String())
		}
	}
}

func saved(t testing.TB) []byte {
	_, results, err := Run(context.Background(), fakes(3, sound), config())
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(results)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func readBaseline(t *testing.T, text string) (*Record, error) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadBaseline(path)
}

func TestASavedCheckIsABaseline(t *testing.T) {
	c := config()
	var err error
	if c.Baseline, err = readBaseline(t, "\ufeff"+string(saved(t))+"\r\n"); err != nil {
		t.Fatal(err)
	}
	if record, results := mustRun(t, fakes(5, sound), c); !record.Healthy || results.Notes != nil {
		t.Errorf("found %v, with the notes %q", record.Findings, results.Notes)
	}
	record, _ := mustRun(t, fakes(3, func(_ int, o probe.Order, r *probe.Reply) bool {
		if o.Task == probe.Compute {
			r.Results[0].Value /= 2
		}
		return true
	}), c)
	if len(record.Findings) != 1 || record.Findings[0].Scope != judge.OnCluster || len(record.Drain) > 0 {
		t.Errorf("found %v", record.Findings)
	}
}

func TestBadBaselinesAreRefused(t *testing.T) {
	good := string(saved(t))
	for _, test := range [][3]string{
		{`"format":1`, `"format":2`, "newer parley"},
		{`"check":{`, `"other":{`, "not from parley check"},
		{`"hosts":[`, `"hosts":[],"were":[`, "0 hosts"},
		{`"bandwidth":[[null,`, `"bandwidth":[[`, "3 by 3"},
		{`"compute_rate":1`, `"compute_rate":-1`, "no compute figure"},
		{`"compute_rate":1000000000`, `"compute_rate":"fast"`, "damaged"},
		{good[len(good)/2:], "", "damaged"},
	} {
		if _, err := readBaseline(t, strings.Replace(good, test[0], test[1], 1)); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("with %.30s, the error is %v", test[1], err)
		}
	}
}

func FuzzRecord(f *testing.F) {
	var r report.Report
	if err := json.Unmarshal(saved(f), &r); err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(r.Check))
	f.Fuzz(func(t *testing.T, text []byte) {
		record, err := RecordOf(&report.Report{Check: text})
		if err != nil {
			return
		}
		c := config()
		c.Baseline = record
		mustRun(t, fakes(2, sound), c)
		if err := record.Page(nil).WriteHTML(io.Discard); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAHostsNameStaysText(t *testing.T) {
	targets := fakes(3, func(rank int, o probe.Order, _ *probe.Reply) bool { return rank != 1 || o.Task != probe.Echo })
	targets[1].Name, targets[1].Entry = "<script>", "<script>"
	record, _ := mustRun(t, targets, config())
	var html strings.Builder
	if err := record.Page(nil).WriteHTML(&html); err != nil || strings.Contains(html.String(), "<script") || !strings.Contains(html.String(), "&lt;script&gt;") {
		t.Errorf("the page is %.300s, %v", html.String(), err)
	}
}

func TestAPortIsPartOfANameOnlyToTellHostsApart(t *testing.T) {
	hosts, err := hostlist.Parse("a port=2222, gate port=1, gate port=2")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, target := range Launch(nil, launch.Job{Hosts: hosts}) {
		got = append(got, target.Name)
	}
	if want := []string{"a", "gate:1", "gate:2"}; !slices.Equal(got, want) {
		t.Errorf("the names are %q, want %q", got, want)
	}
}
