package xmp

import (
	"maps"
	"math"
	"testing"
)

// A walk is an endless stream of references.
type walk struct{ bank, stride int }

// bandwidth returns the words in a clock that the processors' walks reach in the steady state, to
// three decimals. Earlier processors and walks have priority.
func bandwidth(m Machine, banks int, processors ...[]walk) float64 {
	const clocks = 3000
	m.PriorityPeriod = 0
	mem := newMemory(&m, len(processors), banks, true)
	// A steady state repeats, so it is measured from one state to the next like it.
	type mark struct{ now, words int }
	seen := map[[48]int]mark{}
	for now, words := 0, 0; now < clocks; now++ {
		var state [48]int
		n := 0
		for id, walks := range processors {
			var requests []request
			for _, w := range walks {
				requests = append(requests, request{bank: w.bank})
			}
			mem.arbitrate(now, id, requests)
			for i := range walks {
				if w := &walks[i]; requests[i].outcome == Granted {
					w.bank = (w.bank + w.stride + banks) % banks
					words++
				}
				state[n], n = walks[i].bank, n+1
			}
		}
		for i, b := range mem.banks {
			state[n+i] = max(b.free-now, 0)
		}
		if last, ok := seen[state]; ok {
			return math.Round(1000*float64(words-last.words)/float64(now-last.now)) / 1000
		}
		seen[state] = mark{now, words}
	}
	return math.NaN()
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// The figures in these tests are from Oed and Lange's analysis of 1985, and from a separate model of its rules.

func TestOneStream(t *testing.T) {
	for banks, busy := range map[int]int{16: 4, 12: 3} {
		m := Standard()
		m.BankBusy = busy
		for stride := range banks {
			want := min(1, float64(banks/gcd(banks, stride))/float64(busy))
			if got := bandwidth(m, banks, []walk{{0, stride}}); math.Abs(got-want) > 1e-3 {
				t.Errorf("stride %d on %d banks: %v words in a clock, want %v", stride, banks, got, want)
			}
		}
	}
}

func TestTwoProcessors(t *testing.T) {
	for _, c := range []struct {
		stride, banks int
		want          float64
	}{
		{1, 16, 2}, {1, 32, 2}, {2, 16, 1.5}, {2, 32, 1.5}, {3, 16, 1.333}, {3, 32, 1.333}, {-1, 16, 1.455}, {-1, 32, 1.684},
	} {
		for offset := range c.banks {
			if got := bandwidth(Standard(), c.banks, []walk{{0, 1}}, []walk{{offset, c.stride}}); got != c.want {
				t.Errorf("strides 1 and %d, %d apart on %d banks: %v words in a clock, want %v", c.stride, offset, c.banks, got, c.want)
			}
		}
	}
}

func TestConflictFreePhase(t *testing.T) {
	const banks = 16
	m := Standard()
	for d1 := 1; d1 < banks; d1 += 2 { // odd, so that the streams share all banks
		for d2 := d1; d2 < banks; d2++ {
			best := 0.0
			for offset := range banks {
				best = max(best, bandwidth(m, banks, []walk{{0, d1}}, []walk{{offset, d2}}))
			}
			if want := gcd(banks, d2-d1) >= 2*m.BankBusy; (best == 2) != want {
				t.Errorf("strides %d and %d reach %v words in a clock at best", d1, d2, best)
			}
		}
	}
}

func TestLinkedConflicts(t *testing.T) {
	for _, banks := range []int{16, 32} {
		got := map[float64]int{}
		for offset := range banks {
			got[bandwidth(Standard(), banks, []walk{{0, 1}, {offset, 1}})]++
		}
		if want := (map[float64]int{1.6: 4, 2: banks - 4}); !maps.Equal(got, want) {
			t.Errorf("two ports on %d banks: %v, want %v", banks, got, want)
		}
	}
	for keepLine, want := range []map[float64]int{{3: 90, 2.4: 163, 2: 3}, {3: 80, 2.4: 98, 2: 61, 1.333: 17}} {
		m, got := Standard(), map[float64]int{}
		m.KeepLine = keepLine
		for offsets := range 16 * 16 {
			got[bandwidth(m, 16, []walk{{0, 1}, {offsets / 16, 1}, {offsets % 16, 1}})]++
		}
		if !maps.Equal(got, want) {
			t.Errorf("three ports with keep_line=%d: %v, want %v", keepLine, got, want)
		}
	}
}

func TestKindsOfConflict(t *testing.T) {
	m := Standard()
	mem := newMemory(&m, 4, 32, true)
	ask := func(now, processor, bank, other int, want ...Outcome) {
		t.Helper()
		requests := []request{{bank: bank}, {bank: other}}
		mem.arbitrate(now, processor, requests)
		if requests[0].outcome != want[0] || requests[1].outcome != want[1] {
			t.Errorf("clock %d, processor %d: %v, want outcomes %v", now, processor, requests, want)
		}
	}
	ask(0, 0, 0, 4, Granted, Section)
	ask(0, 1, 0, 4, Simultaneous, Granted)
	ask(3, 1, 0, 1, BankBusy, Granted)
	ask(4, 1, 0, 1, Granted, BankBusy)
	m.HoldAllPorts = 1
	ask(5, 1, 2, 1, BankBusy, BankBusy)
	m.HoldAllPorts = 0

	if late := mem.fetch(10, 0, 0); late != 0 {
		t.Errorf("a fetch from 32 idle banks is %d clocks late", late)
	}
	ask(13, 1, 0, 1, Fetching, Fetching)
	ask(14, 2, 0, 31, Granted, BankBusy)
	if late := newMemory(&m, 1, 16, true).fetch(0, 0, 0); late != 2 {
		t.Errorf("a fetch from 16 banks is %d clocks late, want 2", late)
	}
}
