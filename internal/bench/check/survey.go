package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/bench/check/probe"
)

// progress reports that a part of the survey is done. Retests take what is left of the bar.
func (r *run) progress(done float64) {
	if r.BurnIn == 0 {
		r.Progress(0.95 * done)
	}
}

const hostsShare = 0.2 // of the survey

// surveyHosts takes each host's own figures.
func (r *run) surveyHosts() error {
	for m := judge.Compute; m.OfHost(); m++ {
		if r.figures.Skip[m] {
			continue
		}
		var subjects []judge.Subject
		for _, h := range r.present() {
			if m != judge.Disk || !r.figures.Hosts[h.index].Diskless {
				subjects = append(subjects, judge.Subject{Metric: m, Pair: judge.Pair{From: h.index, To: h.index}})
			}
		}
		if diskless := len(r.present()) - len(subjects); diskless > 0 {
			r.notes = append(r.notes, fmt.Sprintf("The disk test's folder is in memory on %s, so it was left out there; --dir names another.", english.Plural(diskless, "host", "")))
		}
		each(subjects, r.sample)
		r.progress(hostsShare * float64(m+1) / float64(judge.Disk+1))

		// A test that no host can run is no host's fault.
		ran := func(s judge.Subject) bool { return r.figures.Failures[s] == "" || r.figures.Hosts[s.To].Wrong != "" }
		if len(subjects) == 0 || slices.ContainsFunc(subjects, ran) {
			continue
		}
		cause := r.figures.Failures[subjects[0]]
		if m == judge.Disk && r.Dir != "" {
			return fmt.Errorf("no host can test its disk in %q: %s", r.Dir, cause)
		}
		r.figures.Skip[m], r.notes = true, append(r.notes, fmt.Sprintf("No host could run the %s test: %s.", m, cause))
	}
	return nil
}

// surveyPairs takes the figures of every pair, in rounds.
func (r *run) surveyPairs() {
	present := r.present()
	if len(present) > 1 && !r.figures.Skip[judge.Bisection] {
		// A loopback shows how much of a figure is the processor's doing.
		each(present, func(h *host) {
			r.sample(judge.Subject{Metric: judge.Bandwidth, Pair: judge.Pair{From: h.index, To: h.index}})
		})
	}
	all := rounds(len(present))
	for i, round := range all {
		each(round, func(p judge.Pair) { r.surveyPair(present[p.From], present[p.To]) })
		r.progress(hostsShare + (1-hostsShare)*float64(i+1)/float64(len(all)))
	}
}

// maxIsolated is how many pairs a host fails, with none that works, before it is
// left out, since each makes a whole round wait. It still meets its neighbours in the
// list: they may share its rack, whose uplink is cut.
const maxIsolated = 8

func (r *run) surveyPair(a, b *host) {
	isolated := func(h *host) bool { return h.reached == 0 && h.isolated >= maxIsolated }
	if (isolated(a) || isolated(b)) && b.index-a.index > 2 {
		return
	}
	there, back := judge.Pair{From: a.index, To: b.index}, judge.Pair{From: b.index, To: a.index}
	works := true
	for _, s := range []judge.Subject{{Metric: judge.Bandwidth, Pair: there}, {Metric: judge.Bandwidth, Pair: back}, {Metric: judge.Latency, Pair: there}} {
		if r.figures.Skip[s.Metric] || s.Metric == judge.Latency && !works {
			continue
		}
		r.sample(s)
		r.mu.Lock()
		works = works && r.figures.Failures[s] == ""
		r.mu.Unlock()
	}
	for _, h := range []*host{a, b} {
		if works {
			h.reached++
		} else {
			h.isolated++
		}
	}
}

// rounds returns every pair of n hosts once, the lower first, with no host twice
// in a round. It is a tournament's table: one host stays, and the others circle.
func rounds(n int) (all [][]judge.Pair) {
	circle := n - 1 + n%2 // of an odd number, each in turn meets a host that is not there
	for turn := range circle {
		var round []judge.Pair
		if circle < n {
			round = append(round, judge.Pair{From: turn, To: circle})
		}
		for i := 1; i <= circle/2; i++ {
			a, b := (turn+i)%circle, (turn+circle-i)%circle
			round = append(round, judge.Pair{From: min(a, b), To: max(a, b)})
		}
		all = append(all, round)
	}
	return all
}

// batches deals subjects into batches of up to width, with no host twice in one.
func batches(subjects []judge.Subject, width int) (all [][]judge.Subject) {
	free := make(map[int]int) // the first batch that a host can join
	open := 0                 // the first that has room
	// In the judge's order, neighbours share a host.
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(subjects)) {
		s := subjects[i]
		b := max(open, free[s.From], free[s.To])
		for b < len(all) && len(all[b]) == width {
			b++
		}
		if b == len(all) {
			all = append(all, nil)
		}
		all[b], free[s.From], free[s.To] = append(all[b], s), b+1, b+1
		for open < len(all) && len(all[open]) == width {
			open++
		}
	}
	return all
}

// burnIn has all hosts solve checked systems at once, as a real job would heat them.
func (r *run) burnIn() {
	start := time.Now()
	each(r.hosts, func(h *host) {
		facts := &r.figures.Hosts[h.index]
		for len(facts.BurnIn) < judge.MinBurnIn || time.Since(start) < r.BurnIn {
			// The first stints are short, to catch the host while it is still cool.
			o := probe.Order{Task: probe.Linpack, Window: min(time.Since(start)/8, r.BurnIn/60, 30*time.Second)}
			reply, ok := r.ask(h, o, o.Window+4*r.Silence) // a solve can take long on a slow host
			if !ok {
				return
			}
			if result := reply.Results[0]; result.Error != "" {
				facts.Wrong, facts.WrongIn = result.Error, judge.TestBurnIn
				return
			}
			facts.BurnIn = append(facts.BurnIn, judge.Stint{End: time.Since(start).Seconds(), Rate: reply.Results[0].Value})
			r.Progress(min(float64(time.Since(start))/float64(r.BurnIn), 1))
		}
	})
}
