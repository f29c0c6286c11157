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

// assemble returns the kernel whose lines are parted by |.
func assemble(text string) *cal.Program {
	return must(cal.Assemble("k", strings.NewReader(strings.ReplaceAll(text, "|", "\n"))))
}

func simulate(t *testing.T, s Study, text string, processors, banks int) *report.Report {
	t.Helper()
	s.Samples = 4
	r, _, err := s.Simulate(assemble(text), processors, banks)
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

func TestErrorsOfAKernelThatRanOnce(t *testing.T) {
	s := NewStudy()
	s.Samples, s.MaxClocks = 1, 120
	for _, c := range []struct {
		text  string
		banks int
		want  string
	}{
		{"BSS 64|A0 A1|V0 ,A0,1|A1 64|EX", 16, "k:3: address 64 is outside the kernel's 64 words of data, in execution 2;"},
		{"BSS 64|V0 ,A0,1|EX", 1, "limit of 120 clocks, though it does without conflicts"},
		{"BSS 64|V0 ,A0,1|EX", 16, "limit of 120 clocks, though it does without injected delay"},
	} {
		if _, _, err := s.Simulate(assemble(c.text), 1, c.banks); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %d banks: got %v, want %s", c.text, c.banks, err, c.want)
		}
	}
}

// With one bank, the vector's first element finds it still busy with the scalar.
func TestScalarsTakeBanks(t *testing.T) {
	s := NewStudy()
	for conflicts, want := range []float64{0, 2} {
		s.Machine.ScalarConflicts = conflicts
		if got := value(simulate(t, s, "BSS 1|A1 1|VL A1|S1 0,0|V0 ,A0,1|EX", 1, 1), "access_delay"); got != want {
			t.Errorf("with scalar_conflicts=%d the vector waits %v clocks, want %v", conflicts, got, want)
		}
	}
}

func TestSensitivityMargin(t *testing.T) {
	margin := func(algorithm ...float64) float64 {
		var trials []outcome
		for i, access := range []float64{1, 1, 3, 3} {
			trials = append(trials, outcome{accessDelay: estimate{value: access}, algorithmDelay: estimate{value: algorithm[i]}})
		}
		return average(trials).sensitivityMargin
	}
	if got := margin(0.5, 0.5, 1.5, 1.5); got != 0 {
		t.Errorf("delays in proportion give a margin of %v", got)
	}
	// Each is 0.1 off. Student's t for 4 samples is 3.182, and the mean access delay is 2.
	if got, want := margin(0.4, 0.6, 1.4, 1.6), 3.182*0.1/math.Sqrt(3)/2; math.Abs(got-want) > 1e-4 {
		t.Errorf("the margin is %v, want %v", got, want)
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

// TestFindings keeps the claims that hold as they are, and the likeness to the paper from getting worse.
func TestFindings(t *testing.T) {
	skipUnderRace(t)
	s := NewStudy()
	if o := must(s.contend(must(s.baseline(must(Load("mul2")))), 4, 64)); o.sensitivity() >= 1 {
		t.Errorf("the greatest sensitivity is %.3f", o.sensitivity())
	}
	s.Samples /= 4 // which is quicker, and leaves that one cell in the noise
	findings := must(s.replicate(experiments())).findings()
	for i, misses := range []int{1, 0, 0, 0, 0, 5} {
		if f := findings[i]; len(f.figures)-f.held() > misses {
			t.Errorf("%s: the figures are %.3f", f.claim, f.figures)
		}
	}
}
