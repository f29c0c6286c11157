package xmp

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/parley-mpi/parley/internal/conflict/cal"
)

// setupOf returns one execution without conflicts of a kernel, whose lines are parted by |.
func setupOf(t *testing.T, text string) Setup {
	t.Helper()
	p, err := cal.Assemble("k", strings.NewReader(strings.ReplaceAll(text, "|", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return Setup{Machine: Standard(), Program: p, Processors: 1, Banks: 16, Executions: 1, MaxClocks: 10_000}
}

func run(t *testing.T, s Setup) []Tally {
	t.Helper()
	tallies, err := Run(s)
	if err != nil {
		t.Fatal(err)
	}
	return tallies
}

// TestTiming checks the clock at which EX issues, counted from the first instruction.
func TestTiming(t *testing.T) {
	const vl = MaxLength
	for _, c := range []struct {
		what, code string
		want       int
	}{
		{"a result register", "V0 V1+FV2", vl + 5 + 6},
		{"a unit", "V0 V1+FV2|V3 V4+FV5", vl + 4 + vl + 5 + 6},
		{"an operand register", "V0 V1+FV2|V3 V1*FV4", vl + 3 + vl + 5 + 7},
		{"two units at once", "V0 V1+FV2|V3 V4*FV5", 1 + vl + 5 + 7},
		{"a chain", "V0 V1+FV2|V3 V0*FV4", 6 + 4 + vl + 5 + 7},
		{"a late chain", "V0 V1+FV2|" + strings.Repeat("PASS|", 29) + "V3 V0*FV4", 30 + vl + 5 + 7},
		{"a division", "V3 /HV2|V5 V1*FV3|V4 V2*FV3|V6 V4*FV5", 3*vl + 38},
		{"a load", "V0 ,A0,1", vl + 17},
		{"two read ports", "V0 ,A0,1|V1 ,A0,1|V2 ,A0,1", vl + 5 + vl + 17},
		{"one write port", ",A0,1 V0|,A0,1 V1", 2 * (vl + 6)},
		{"a chained store", "V0 ,A0,1|,A0,1 V0", 17 + vl + 6},
		{"an element, which does not chain", "V0 ,A0,1|S1 V0,A1|S2 S1", vl + 17 + 4 + 1},
		{"a scalar load after the ports", ",A0,1 V0|S1 0,0|S2 S1", vl + 6 + 14 + 1},
		{"a scalar in a vector's unit", "V0 V1*FV2|S1 S2*FS3|S4 S1|S5 /HS4|S6 S5", vl + 4 + 7 + 1 + 14 + 1},
		{"a branch taken", "A0 A1+A2|JAZ ON|ON PASS", 2 + 3 + 5 + 1},
		{"a branch not taken", "A0 A1+A2|JAN ON|ON PASS", 2 + 3 + 2 + 1},
		{"a fetch", "J ON|" + strings.Repeat("PASS|", 200) + "ON PASS", 16 + 1},
	} {
		s := setupOf(t, "BSS 64|"+c.code+"|EX")
		if got := run(t, s)[0].Clocks - s.Machine.Fetch; got != c.want {
			t.Errorf("%s: %d clocks, want %d", c.what, got, c.want)
		}
	}
}

func TestBuffersAreReplacedInRotation(t *testing.T) {
	for blocks, want := range map[int]int{4: 0, 5: 5} {
		s := setupOf(t, strings.Repeat("PASS|", blocks*bufferParcels-1)+"EX")
		s.Warmup = 1
		if got := run(t, s)[0].Fetches; got != want {
			t.Errorf("%d blocks of code take %d fetches, want %d", blocks, got, want)
		}
	}
}

func TestResults(t *testing.T) {
	float := math.Float64bits
	for code, want := range map[string]uint64{
		"A1 6|A2 7|A3 A1*A2|A3 A3-2|B9 A3|A4 B9|S1 A4":         40,
		"A1 -5|A1 -A1|0,0 A1|S1 0,A2":                          5,
		"S2 12|S3 10|S4 S2&S3|S5 S2!S3|S1 S4\\S5|S1 S1<3":      48,
		"S2 1.5|S3 4.0|S3 /HS3|S2 S2-FS3|T1 S2|S2 T1|S1 -FS2":  float(-1.25),
		"S2 3|A1 9|V1,A1 S2|A2 2|V2 V1<A2|V2 V2-V1|S1 V2,A1":   9,
		"S2 2.0|V1 S2+FV0|V1 V1*FV1|V2 /HV1|A1 63|S1 V2,A1":    float(0.25),
		"A1 2|VL A1|A0 3|V1 ,A0,-2|A0 0|,A0,A1 V1|S1 2,0":      11,
		"S2 1|V1 S2+V1|A1 2|VL A1|V1 S2+V1|S1 V1,A1":           1,
		"S2 1|S0 -3|TOP S1 S1+S2|S0 S0+S2|JSM TOP|JSP ON|S1 0": 3,
	} {
		if got := run(t, setupOf(t, "CON 10,11,12,13|"+code+"|ON 0,0 S1|EX"))[0].Data[0]; got != want {
			t.Errorf("%s gives %#x, want %#x", code, got, want)
		}
	}
}

func TestDelayPassesDownAChain(t *testing.T) {
	s := setupOf(t, "BSS 64|V0 ,A0,1|V1 S1*FV0|,A0,1 V1|EX")
	base := run(t, s)[0].Clocks
	s.Delay = 1
	if got := run(t, s)[0].Clocks - base; got != 2*67 {
		t.Errorf("two accesses at 100%% delay add %d clocks, want %d", got, 2*67)
	}
}

// On one bank, each element but the first waits for the one before it.
func TestConflictsAreCounted(t *testing.T) {
	s := setupOf(t, "BSS 1024|V0 ,A0,16|EX")
	s.Warmup = 1
	free := run(t, s)[0]
	s.Conflicts = true
	got := run(t, s)[0]
	const waits = 63 * 3
	if got.Clocks-free.Clocks != waits || got.Requests[BankBusy] != waits || got.Accesses[0] != (Access{1, 64, waits}) {
		t.Errorf("%d clocks more, with %v and %v; want %d waits", got.Clocks-free.Clocks, got.Requests, got.Accesses[0], waits)
	}
}

func TestOddStrideGoesFirst(t *testing.T) {
	s := setupOf(t, "BSS 256|V0 ,A0,2|V1 ,A0,1|EX")
	s.Conflicts, s.Banks, s.Machine.BankBusy = true, 256, 1
	if got := run(t, s)[0].Accesses; got[0].Waits == 0 || got[1].Waits != 0 {
		t.Errorf("the even stride waits %d clocks and the odd one %d", got[0].Waits, got[1].Waits)
	}
}

func TestRunsAreSeeded(t *testing.T) {
	s := setupOf(t, "BSS 64|V0 ,A0,1|,A0,1 V1|EX")
	s.Conflicts, s.Processors, s.Executions, s.Stagger = true, 5, 4, 100
	first := run(t, s)
	if diff := cmp.Diff(first, run(t, s)); diff != "" {
		t.Error(diff)
	}
	if s.Seed[0]++; cmp.Equal(first, run(t, s)) {
		t.Error("another seed gives the same run")
	}
}

func TestFaults(t *testing.T) {
	for code, want := range map[string]string{
		"PASS|TOP J TOP":              "k:2: the kernel has not reached EX within the limit of 10000 clocks",
		"BSS 63|V0 ,A0,1|EX":          "k:2: address 63 is outside the kernel's 63 words",
		"BSS 64|,A0,-1 V0|EX":         "k:2: address -1 is outside",
		"S1 0,0|EX":                   "k:1: address 0 is outside",
		"VL A1|EX":                    "k:1: a vector length of 0",
		"A1 65|VL A1|EX":              "k:2: a vector length of 65",
		"A1 -1|S1 V0,A1|EX":           "k:2: there is no element -1",
		"CON 1.0|A1 0,0|V0 ,A0,A1|EX": "k:3: address 4607182418800017408 is outside",
	} {
		if _, err := Run(setupOf(t, code)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", code, err, want)
		}
	}
}

// FuzzRun checks that whatever assembles runs to its end or to an error on one of its lines.
func FuzzRun(f *testing.F) {
	f.Add("X RAND 200\nA1 3\nTOP V0 ,A0,A1\nV1 S1*FV0\nV1 V1+FV0\n,A0,2 V1\nS1 V1,A1\nX,A1 S1\nCMR\nA1 A1-1\nA0 A1\nJAN TOP\nEX", uint8(7))
	f.Fuzz(func(t *testing.T, text string, banks uint8) {
		p, err := cal.Assemble("k", strings.NewReader(text))
		if err != nil {
			return
		}
		_, err = Run(Setup{Machine: Standard(), Program: p, Processors: 3, Banks: int(banks) + 1, Conflicts: true, Executions: 2, MaxClocks: 3000})
		if _, ok := errors.AsType[*cal.Error](err); err != nil && !ok {
			t.Fatal(err)
		}
	})
}
