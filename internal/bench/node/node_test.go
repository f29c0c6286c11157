package node

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

func TestMeasurementsGiveSamples(t *testing.T) {
	for name, measure := range map[string]func() ([]float64, error){
		"Peak":    func() ([]float64, error) { return Peak(0) },
		"Clock":   func() ([]float64, error) { return Clock(0), nil },
		"Latency": func() ([]float64, error) { return Latency(1<<14, 0) },
	} {
		if got, err := measure(); err != nil || len(got) != 3 || !(slices.Min(got) > 0) || math.IsInf(slices.Max(got), 0) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestTimerDividesByItsRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := &Timer{func(repeats int) { time.Sleep(time.Duration(repeats) * time.Microsecond) }, 500}
		if got := timer.rates(10*time.Millisecond, 7); len(got) != 20 || math.Abs(got[0]-7e6) > 1 {
			t.Errorf("got %v", got)
		}
	})
}

func TestStreamSeesOneWrongElement(t *testing.T) {
	for _, factor := range []float64{1, 1 + 1e-12, math.NaN()} {
		s := NewStream(100)
		for range 10 {
			for kernel := range StreamKernels {
				s.Run(kernel)
			}
		}
		s.arrays[1][99] *= factor
		if err := s.Check(); (err == nil) != (factor == 1) || err != nil && !strings.Contains(err.Error(), "element 99 of array b") {
			t.Errorf("times %v: got %v", factor, err)
		}
	}
}

func TestChainVisitsEveryLinkAndSeesDamage(t *testing.T) {
	c, seen := newChain(100), map[int]bool{}
	for range 100 {
		c.follow(1)
		seen[c.at] = true
	}
	if err := c.check(); err != nil || len(seen) != 100 {
		t.Errorf("visited %d links: %v", len(seen), err)
	}
	c.words[c.order[50]*linkWords] = 1 << 40
	if c.follow(77); c.check() == nil {
		t.Error("a wild link went unseen")
	}
}

func TestCachesOfTwoSockets(t *testing.T) {
	cpus := fstest.MapFS{}
	for cpu := range 8 {
		for index, cache := range [][2]string{{"48K", fmt.Sprint(cpu)}, {"32768K", []string{"0-3", "4-7"}[cpu/4]}} {
			dir := fmt.Sprintf("cpu%d/cache/index%d/", cpu, index)
			cpus[dir+"size"] = &fstest.MapFile{Data: []byte(cache[0] + "\n")}
			cpus[dir+"shared_cpu_list"] = &fstest.MapFile{Data: []byte(cache[1] + "\n")}
		}
	}
	c := readCache(cpus)
	if c != (Cache{32 << 20, 2, true}) || c.Beyond(1) != 128<<20 || c.Beyond(2) != 128<<20 || c.Beyond(8) != 32<<20 {
		t.Errorf("got %+v, and %d bytes for each of 8 ranks", c, c.Beyond(8))
	}
	if c := readCache(fstest.MapFS{}); c != (Cache{AssumedCache, 1, false}) {
		t.Errorf("got %+v from no files", c)
	}
}

func TestVectorsSeeAWrongResult(t *testing.T) {
	v := NewVectors(77)
	for op := range VectorOps {
		if _, err := v.Timer(op); err != nil {
			t.Error(err)
		}
		if v.w[0]++; v.check(op) == nil {
			t.Errorf("%v: a wrong element went unseen", op)
		}
	}
}
