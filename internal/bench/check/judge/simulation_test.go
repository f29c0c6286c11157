package judge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const gigabit = 1e9 / 8

// A cluster stands in for real hosts. Its figures are their true ones, with noise.
type cluster struct {
	*Figures
	random *rand.Rand
	noise  func(*cluster) float64 // the factor, up to 1, that spoils one figure
	mood   float64                // of noise that lasts

	speed  map[Subject]float64 // over a healthy one's, if not 1
	all    map[Metric]float64  // likewise
	rack   func(host int) int
	uplink float64 // of each rack, which its pairs share
	cores  float64 // if not 0, the most that all pairs move at once

	tests int // that have been made since the survey
}

// quiet is the noise of dedicated hosts.
func quiet(c *cluster) float64 { return 1 - 0.1*c.random.Float64() }

// rough is that of a loaded virtual machine: it drifts threefold, jitters, and stalls.
func rough(c *cluster) float64 {
	if c.random.IntN(8) == 0 {
		c.mood = math.Pow(3, -c.random.Float64())
	}
	factor := c.mood * math.Pow(2, -c.random.Float64())
	if c.random.IntN(20) == 0 {
		factor /= 10
	}
	return factor
}

func newCluster(n int, seed uint64) *cluster {
	hosts := make([]Host, n)
	for i := range hosts {
		name := fmt.Sprint("h", i)
		hosts[i] = Host{Name: name, Machine: name, CPU: "Zen", Cores: 8, Memory: 64 << 30, Disk: "ext4", NIC: NIC{"eth0", 1500, 10 * gigabit, false}}
	}
	return &cluster{
		Figures: NewFigures(hosts), random: rand.New(rand.NewPCG(seed, 1)), noise: quiet, mood: 1,
		speed: make(map[Subject]float64), all: make(map[Metric]float64), rack: func(int) int { return 0 },
	}
}

// onOneMachine makes the hosts containers of a loaded machine.
func (c *cluster) onOneMachine() *cluster {
	for i := range c.Hosts {
		c.Hosts[i].Machine, c.Hosts[i].NIC.Virtual = "one", true
	}
	c.noise, c.cores = rough, 10*gigabit
	return c
}

func (c *cluster) slowNIC(host int, factor float64) {
	for other := range c.Hosts {
		if other != host {
			c.speed[Subject{Bandwidth, Pair{host, other}}], c.speed[Subject{Bandwidth, Pair{other, host}}] = factor, factor
		}
	}
}

// measure returns a figure for each pair, when all run at once.
func (c *cluster) measure(m Metric, pairs []Pair) []float64 {
	if m >= Bisection {
		m = Bandwidth
	}
	leaving, arriving := make(map[int]float64), make(map[int]float64)
	for _, p := range pairs {
		if arriving[p.To]++; c.rack(p.From) != c.rack(p.To) {
			leaving[c.rack(p.From)]++
		}
	}
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		s := Subject{m, p}
		factor := 1.0
		if f, ok := c.speed[s]; ok {
			factor = f
		} else if f, ok := c.all[m]; ok {
			factor = f
		}
		value := factor * [...]float64{Compute: 4e11, Memory: 1e11, Disk: 1e9, Bandwidth: 9.4 * gigabit, Latency: 1}[m]
		switch {
		case m == Bandwidth && p.From == p.To:
			value = 30 * gigabit
		case m == Bandwidth:
			if value /= arriving[p.To]; c.rack(p.From) != c.rack(p.To) {
				value = min(value, c.uplink/leaving[c.rack(p.From)])
			}
			if c.cores > 0 {
				value = min(value, c.cores/float64(len(pairs)))
			}
		}
		if values[i] = value * c.noise(c); m == Latency && value > 0 {
			values[i] = 20e-6 / values[i]
		}
		if value == 0 {
			c.Failures[s] = "no connection"
		}
	}
	return values
}

func (c *cluster) sample(m Metric, pairs ...Pair) (sum float64) {
	for i, value := range c.measure(m, pairs) {
		if sum += value; m < Bisection {
			c.Add(Subject{m, pairs[i]}, value)
		}
	}
	return sum
}

func (c *cluster) survey() {
	n := len(c.Hosts)
	for shift := range n {
		var round []Pair
		for from := range n {
			p := Pair{from, (from + shift) % n}
			switch {
			case c.Hosts[p.From].Lost+c.Hosts[p.To].Lost != "":
			case shift == 0:
				c.sample(Compute, p)
				c.sample(Memory, p)
				c.sample(Disk, p)
				c.sample(Bandwidth, p)
			default:
				if round = append(round, p); p.From < p.To {
					c.sample(Latency, p)
				}
			}
		}
		width := n
		if c.cores > 0 {
			width = 1
		}
		for pairs := range slices.Chunk(round, width) {
			c.sample(Bandwidth, pairs...)
		}
	}
}

// check surveys the cluster, and returns the final verdict.
func (c *cluster) check(t testing.TB) Verdict {
	t.Helper()
	c.survey()
	for range 500 {
		v := Judge(c.Figures)
		if v.Final() {
			return v
		}
		c.random.Shuffle(len(v.Looks), func(i, j int) { v.Looks[i], v.Looks[j] = v.Looks[j], v.Looks[i] })
		for looks := range slices.Chunk(v.Looks, max(v.Width, 1)) {
			var pairs []Pair
			for _, s := range looks {
				pairs = append(pairs, s.Pair)
			}
			c.sample(looks[0].Metric, pairs...)
			c.tests++
		}
		for _, r := range v.Retests {
			trial := Trial{Retest: r, Got: c.sample(r.Suspect.Metric, r.Suspect.Pairs...)}
			for _, control := range r.Controls {
				trial.Beside = append(trial.Beside, c.sample(control.Metric, control.Pairs...))
			}
			c.Trials[r.Case] = append(c.Trials[r.Case], trial)
			c.tests += 1 + len(r.Controls)
		}
	}
	t.Fatal("the verdict never becomes final")
	return Verdict{}
}

// summary has a line for each finding, in which a host that is to be drained has a "!".
func summary(v Verdict) string {
	var lines []string
	for _, f := range v.Findings {
		line := strings.TrimSpace(fmt.Sprint(f.Scope, " ", f.Test, " ", strings.Join(f.Hosts, ",")))
		if f.Drain {
			line += "!"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func (c *cluster) finds(t *testing.T, want ...string) Verdict {
	t.Helper()
	v := c.check(t)
	if want := strings.Join(slices.Sorted(slices.Values(want)), "; "); summary(v) != want {
		t.Fatalf("among %d hosts, found %q, want %q\n%+v", len(c.Hosts), summary(v), want, v.Findings)
	}
	return v
}
