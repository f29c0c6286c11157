package check

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/bench/check/probe"
)

var tasks = [...]probe.Task{
	judge.Compute: probe.Compute, judge.Memory: probe.Memory, judge.Disk: probe.Disk,
	judge.Bandwidth: probe.Pull, judge.Latency: probe.Echo, judge.Bisection: probe.Pull, judge.Incast: probe.Pull,
}

// windows are the times for which a figure is taken. A host's span two periods of a
// CPU quota, and a crowd's are long beside the spread of its starts.
var windows = [...]time.Duration{
	judge.Compute: 200 * time.Millisecond, judge.Memory: 200 * time.Millisecond, judge.Disk: 200 * time.Millisecond,
	judge.Bandwidth: 100 * time.Millisecond, judge.Latency: 20 * time.Millisecond,
	judge.Bisection: 500 * time.Millisecond, judge.Incast: 500 * time.Millisecond,
}

func (r *run) window(m judge.Metric) time.Duration {
	if r.Quick {
		return windows[m] / 5
	}
	return windows[m]
}

// patience is how long a probe waits for another.
func (r *run) patience() time.Duration { return max(r.Silence/10, time.Second) }

// measure runs a test, and records it if it has one pair. It returns false if a
// host has dropped out, which leaves the value without meaning.
func (r *run) measure(t judge.Test) (sum float64, ok bool) {
	var receivers []*host
	senders := make(map[*host][]*host)
	for _, p := range t.Pairs {
		to := r.hosts[p.To]
		if senders[to] = append(senders[to], r.hosts[p.From]); len(senders[to]) == 1 {
			receivers = append(receivers, to)
		}
	}
	ok = true
	var parts []part
	each(receivers, func(to *host) {
		results, answered := r.order(t.Metric, senders[to], to)
		p := part{end: time.Now()}
		r.mu.Lock()
		defer r.mu.Unlock()
		for i, result := range results {
			p.value += result.Value
			r.note(judge.Subject{Metric: t.Metric, Pair: judge.Pair{From: senders[to][i].index, To: to.index}}, result)
		}
		ok, parts = ok && answered, append(parts, p)
	})
	return together(parts, r.window(t.Metric)), ok
}

// A part is one receiver's share of a test.
type part struct {
	value float64
	end   time.Time
}

// together adds up the parts as far as they overlap with the middle one. A plain
// sum would credit a thin uplink with pairs that had it by turns.
func together(parts []part, window time.Duration) (sum float64) {
	slices.SortFunc(parts, func(a, b part) int { return a.end.Compare(b.end) })
	for _, p := range parts {
		apart := p.end.Sub(parts[len(parts)/2].end).Abs()
		sum += p.value * max(1-float64(apart)/float64(window), 0)
	}
	return sum
}

// order has one host take its part of a test.
func (r *run) order(m judge.Metric, senders []*host, to *host) ([]probe.Result, bool) {
	if slices.ContainsFunc(senders, r.lost) {
		return nil, false
	}
	o := probe.Order{Task: tasks[m], Window: r.window(m), Patience: r.patience()}
	if !m.OfHost() {
		for _, from := range senders {
			o.Peers = append(o.Peers, probe.Peer{Rank: from.Rank, Addresses: from.Addresses})
		}
	}
	reply, ok := r.ask(to, o, o.Window+2*o.Patience)
	for i, result := range reply.Results {
		// A link is not to blame for a sender that has hung.
		ok = ok && (result.Error == "" || r.answers(senders[i]))
	}
	if !ok {
		return nil, false
	}
	return reply.Results, true
}

// note records a result. The caller holds the lock.
func (r *run) note(s judge.Subject, result probe.Result) {
	f, to := r.figures, r.hosts[s.To]
	if result.Error != "" {
		f.Failures[s] = result.Error
	}
	if result.Wrong && s.From == s.To {
		f.Hosts[s.To].Wrong, f.Hosts[s.To].WrongIn = result.Error, s.Metric.String()
	} else if result.Wrong {
		f.Damaged[s.Pair] = true
	}
	if s.Metric < judge.Bisection {
		f.Add(s, result.Value)
	}
	// A caller falls back on other addresses, so the interface that counts is its usual one.
	if nic := result.NIC; nic.Name != "" && s.From != s.To {
		if to.nics[nic]++; to.nics[nic] > to.nics[f.Hosts[s.To].NIC] {
			f.Hosts[s.To].NIC = nic
		}
	}
}

// sample measures a subject beside others, but alone on its machines, whose cores
// and memory they would share.
func (r *run) sample(s judge.Subject) {
	a, b := r.hosts[s.From].machine, r.hosts[s.To].machine
	if r.figures.Hosts[s.From].Machine > r.figures.Hosts[s.To].Machine {
		a, b = b, a
	}
	a.Lock()
	defer a.Unlock()
	if b != a {
		b.Lock()
		defer b.Unlock()
	}
	r.measure(judge.Test{Metric: s.Metric, Pairs: []judge.Pair{s.Pair}})
}
