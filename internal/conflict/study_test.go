package conflict

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/report"
)

func skipUnderRace(t *testing.T) {
	if race.Enabled {
		t.Skip("too slow under the race detector")
	}
}

// simulate runs a kernel, whose lines are parted by |.
func simulate(t *testing.T, s Study, text string, processors, banks int) *report.Report {
	t.Helper()
	s.Samples = 4
	r, _, err := s.Simulate(must(cal.Assemble("k", strings.NewReader(strings.ReplaceAll(text, "|", "\n")))), processors, banks)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func value(r *report.Report, metric string) float64 { return r.Select("conflict", metric)[0].Value }

// The short load is hidden behind the long one, and the store waits for that.
func TestCriticalPath(t *testing.T) {
	r := simulate(t, NewStudy(), "BSS 64|A1 64|VL A1|V0 ,A0,1|A2 8|VL A2|V1 ,A0,1|CMR|,A0,1 V1|EX", 1, 16)
	got := map[int]float64{}
	for _, x := range r.Select("conflict", "critical_share") {
		got[x.Params["line"]] = x.Value
	}
	if diff := cmp.Diff(map[int]float64{4: 1, 7: 0, 9: 1}, got); diff != "" {
		t.Error(diff)
	}
	// Calahan's equation 9: S_u is the busy spans on the critical path, over the time.
	if got, want := value(r, "uniform_sensitivity"), (67+11)/value(r, "conflict_free_clocks"); math.Abs(got-want) > 1e-9 {
		t.Errorf("S_u is %v, want %v", got, want)
	}
}

// A stride of 8 on 16 banks uses two of them, and waits 2 clocks before every other element from the third.
func TestFiguresOfAKnownKernel(t *testing.T) {
	r := simulate(t, NewStudy(), "BSS 512|V0 ,A0,8|EX", 1, 16)
	const waits, clocks = 62.0, 64 + 17 + 5
	for metric, want := range map[string]float64{
		"access_delay": waits / 64, "algorithm_delay": waits / clocks, "sensitivity": 64.0 / clocks,
		"memory_utilization": 64 / (clocks + waits), "rule_estimate": 0.65 * 64 / (clocks + waits), "bank_utilization": 1 - math.Sqrt(7),
	} {
		if got := value(r, metric); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s is %v, want %v", metric, got, want)
		}
	}
}

func TestNotes(t *testing.T) {
	// The first load keeps to one bank, so conflicts hold it up, and with it the store. The second then passes that.
	hazard := "BSS 129|S1 1|V3 S1+V3|S2 V3,A0|A0 128|V0 ,A0,0|A0 0|V1 V3+V0|,A0,1 V1|" + strings.Repeat("PASS|", 26) + "%sV2 ,A0,1|A0 64|,A0,1 V2|A0 0|EX"
	for _, c := range []struct{ text, want string }{
		{"EX", "No vector access was delayed"},
		{strings.Replace(hazard, "%s", "", 1), "Conflicts change this kernel's results"},
		{strings.Replace(hazard, "%s", "CMR|", 1), ""},
	} {
		r := simulate(t, NewStudy(), c.text, 4, 8)
		if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, c.want) || c.want == "" && notes != "" {
			t.Errorf("%s: the notes are %q, want %q", c.text, notes, c.want)
		}
	}
}

func TestSeed(t *testing.T) {
	const text = "BSS 64|V0 ,A0,1|,A0,1 V1|EX"
	s := NewStudy()
	first := simulate(t, s, text, 3, 16)
	if diff := cmp.Diff(first, simulate(t, s, text, 3, 16)); diff != "" {
		t.Error(diff)
	}
	if s.Seed++; value(first, "access_delay") == value(simulate(t, s, text, 3, 16), "access_delay") {
		t.Error("another seed gives the same delay")
	}
}

func TestPictureShowsTheBackwardStride(t *testing.T) {
	s := NewStudy()
	picture := must(s.picture("", must(s.baseline(must(Load("mul3-backward")))), 4, 64))
	var falls int // from a bank to the one below it, which it reaches later unless a wait hides that
	first := func(bank int) int {
		for clock, what := range picture.Values[bank] {
			if what == chosenAccess {
				return clock
			}
		}
		return -1
	}
	for bank := range 64 {
		if first((bank+63)%64) > first(bank) {
			falls++
		}
	}
	if falls < 60 || !strings.Contains(picture.Caption, "V0 ,A0,STEP") {
		t.Errorf("the access steps down %d times, and the caption is %q", falls, picture.Caption)
	}
}

func TestTablesShowEveryCell(t *testing.T) {
	skipUnderRace(t)
	s := NewStudy()
	s.Samples = 1
	r, p, err := s.Tables()
	if err != nil {
		t.Fatal(err)
	}
	var text, html strings.Builder
	if err := errors.Join(p.WriteText(&text), p.WriteHTML(&html)); err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(?m)^ +(fft|cfd|mul\S+|average) `).FindAllString(text.String(), -1)
	if want := len(targets) + 2*len(table1) + len(table2) + len(table3); len(rows) != want {
		t.Errorf("%d rows, want %d:\n%s", len(rows), want, &text)
	}
	if n := strings.Count(html.String(), "<figure"); n != 5 {
		t.Errorf("%d figures, want the paper's four and the forward stride", n)
	}
	if ours, his := r.Select("conflict-mul2", "sensitivity"), r.Select("conflict-mul2", "paper_sensitivity"); len(ours) != 9 || len(his) != 9 {
		t.Errorf("mul2 has the sensitivities %v beside %v", ours, his)
	}
}

// TestFindings keeps the claims that hold as they are, and the two that fall short from getting worse.
func TestFindings(t *testing.T) {
	skipUnderRace(t)
	findings := must(NewStudy().replicate(experiments())).findings()
	for i, misses := range []int{1, 0, 0, 0, 0, 5} {
		if f := findings[i]; len(f.figures)-f.held() > misses {
			t.Errorf("%s: the figures are %.3f", f.claim, f.figures)
		}
	}
}
