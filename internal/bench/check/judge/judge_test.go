package judge

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

// seeds calls f with so many, or as many as JUDGE_SEEDS says.
func seeds(t *testing.T, count int, f func(seed uint64)) {
	t.Helper()
	if n, err := strconv.Atoi(os.Getenv("JUDGE_SEEDS")); err == nil {
		count = n
	}
	seed := 0
	defer func() {
		if t.Failed() {
			t.Log("seed", seed)
		}
	}()
	for ; seed < count; seed++ {
		f(uint64(seed))
	}
}

// either returns dedicated hosts or containers, by the seed.
func either(n int, seed uint64) *cluster {
	if seed%2 == 0 {
		return newCluster(n, seed)
	}
	return newCluster(n, seed).onOneMachine()
}

func own(m Metric, host int) Subject { return Subject{m, Pair{host, host}} }

func TestNoiseBlamesNobody(t *testing.T) {
	seeds(t, 300, func(seed uint64) {
		either(1+int(seed/2%9), seed).finds(t)

		// Virtual machines are as noisy as containers, and cannot be told from real ones.
		c := newCluster(1+int(seed%9), seed)
		c.noise = rough
		for i := range c.Hosts {
			c.Hosts[i].NIC.Speed = 0
		}
		c.finds(t)
	})
}

func TestPlantedFaultsAreNamedExactly(t *testing.T) {
	seeds(t, 200, func(seed uint64) {
		c := either(6+int(seed/2%7), seed)
		at := c.random.Perm(len(c.Hosts))
		c.Hosts[at[0]].Lost = "is unreachable"
		m := Metric(c.random.IntN(int(Bandwidth) + 1))
		if c.speed[own(m, at[1])] = 0.005; m == Bandwidth {
			c.slowNIC(at[1], 0.005)
		}
		c.speed[Subject{Bandwidth, Pair{at[2], at[3]}}] = 0.005
		c.finds(t, fmt.Sprintf("host reach h%d!", at[0]), fmt.Sprintf("host %s h%d!", m, at[1]), fmt.Sprintf("link bandwidth h%d,h%d", at[2], at[3]))
	})
}

func TestNoiseDoesNotHideASlowNetwork(t *testing.T) {
	seeds(t, 100, func(seed uint64) {
		c := newCluster(6, seed).onOneMachine()
		c.all[Bandwidth] = 0.002
		c.finds(t, "cluster bandwidth")
	})
}

func TestDedicatedHostsAreJudgedFinely(t *testing.T) {
	seeds(t, 30, func(seed uint64) {
		c := newCluster(8, seed)
		c.speed[own(Compute, 1)], c.speed[own(Memory, 2)], c.speed[own(Compute, 3)] = 0.7, 0.65, 0.93
		c.slowNIC(4, 0.6)
		c.finds(t, "host compute h1!", "host memory h2!", "host bandwidth h4!")
	})
}

func TestCauses(t *testing.T) {
	link := func(from, to int, factor float64) func(*cluster) {
		return func(c *cluster) { c.speed[Subject{Bandwidth, Pair{from, to}}] = factor }
	}
	racks := func(rack func(int) int, uplink float64) func(*cluster) {
		return func(c *cluster) { c.rack, c.uplink = rack, uplink*gigabit }
	}
	baseline := func(c *cluster) {
		old := newCluster(len(c.Hosts), 0)
		old.survey()
		c.Baseline = old.Figures
	}
	type plants = []func(*cluster)
	for _, test := range []struct {
		name   string
		hosts  int
		plants plants
		want   string
		reason string
	}{
		{"one host has no peers", 1, plants{func(c *cluster) { c.all[Compute] = 0.1 }}, "", ""},
		{"one host and its baseline", 1, plants{baseline, func(c *cluster) { c.all[Compute] = 0.5 }}, "host compute h0!", "in the baseline"},
		{"one of two", 2, plants{func(c *cluster) { c.speed[own(Memory, 1)] = 0.3 }}, "host memory h1!", "memory bandwidth"},
		{"two hosts cannot tell whose card is slow", 2, plants{func(c *cluster) { c.slowNIC(1, 0.1) }}, "cluster bandwidth", "on links of 10.0 Gbit/s"},
		{"one direction of two", 2, plants{link(1, 0, 0.1)}, "link bandwidth h1,h0", "from h1 to h0"},
		{"two that are cut", 2, plants{link(0, 1, 0), link(1, 0, 0)}, "link bandwidth h0,h1", "between h0 and h1 fails"},
		{"one card of three", 3, plants{func(c *cluster) { c.slowNIC(1, 0.1) }}, "host bandwidth h1!", "h1 is slow"},
		{"one link of three", 3, plants{link(0, 2, 0.1), link(2, 0, 0.1)}, "link bandwidth h0,h2", "between h0 and h2"},
		{"one fast host blames nobody", 3, plants{func(c *cluster) { c.speed[own(Disk, 1)] = 5 }}, "", ""},
		{"most are slow, and the baseline knows", 3, plants{baseline, func(c *cluster) { c.all[Compute], c.speed[own(Compute, 2)] = 0.5, 1 }},
			"host compute h0!; host compute h1!", ""},
		{"a host that only sends slowly", 4, plants{link(1, 0, 0.1), link(1, 2, 0.1), link(1, 3, 0.1)}, "host bandwidth h1!", "in sending"},
		{"a host that takes no calls", 4, plants{link(1, 0, 0), link(1, 2, 0), link(1, 3, 0)}, "host bandwidth h1!", "no connection"},
		{"two bad links of one host", 6, plants{link(1, 0, 0.1), link(1, 4, 0)}, "link bandwidth h1,h0; link bandwidth h1,h4", ""},
		{"half the links of one host", 7, plants{link(1, 0, 0.1), link(1, 2, 0.1), link(1, 4, 0.1)}, "host bandwidth h1!", ""},
		{"two slow cards", 6, plants{func(c *cluster) { c.slowNIC(0, 0.1); c.slowNIC(3, 0.1) }}, "host bandwidth h0!; host bandwidth h3!", ""},
		{"half the cards are slow", 4, plants{func(c *cluster) { c.slowNIC(0, 0.1); c.slowNIC(3, 0.1) }}, "host bandwidth h0!; host bandwidth h3!", ""},
		{"two guests of one hypervisor", 6, plants{link(0, 1, 20), link(1, 0, 20)}, "", ""},
		{"most are far slower than one", 3, plants{func(c *cluster) { c.all[Compute], c.speed[own(Compute, 2)] = 0.2, 1 }}, "host compute h0!; host compute h1!", ""},
		{"one is worse than a slow cluster", 5, plants{baseline, func(c *cluster) { c.all[Memory], c.speed[own(Memory, 2)] = 0.6, 0.1 }}, "cluster memory; host memory h2!", ""},
		{"fewer cores, and slow ones", 4, plants{func(c *cluster) { c.Hosts[1].Cores, c.speed[own(Compute, 1)] = 2, 0.05 }}, "host compute h1!", ""},
		{"an odd processor excuses only so much", 6, plants{func(c *cluster) {
			for i := range c.Hosts {
				c.Hosts[i].NIC.Speed = 0
			}
			c.Hosts[0].CPU, c.Hosts[1].CPU = "Opteron", "Itanium"
			c.slowNIC(0, 0.4)
			c.slowNIC(1, 0.05)
		}}, "host bandwidth h1!", ""},
		{"a late host", 4, plants{func(c *cluster) {
			for _, p := range []Pair{{0, 2}, {1, 2}, {2, 3}} {
				c.speed[Subject{Latency, p}] = 0.02
			}
		}}, "host latency h2!", "latency"},
		{"a disk that fails", 3, plants{func(c *cluster) { c.speed[own(Disk, 2)], c.Hosts[2].Disk = 0, "" }}, "host disk h2!", "fails"},
		{"a firewall", 5, plants{func(c *cluster) { c.all[Bandwidth] = 0 }}, "cluster bandwidth", "every link fails"},
		{"slow everywhere", 6, plants{func(c *cluster) { c.all[Bandwidth] = 0.1 }}, "cluster bandwidth", "slow everywhere"},
		{"slow by design", 6, plants{func(c *cluster) { c.all[Bandwidth], c.LinkSpeed = 0.1, gigabit }}, "", ""},
		{"slower than it was", 6, plants{baseline, func(c *cluster) { c.all[Memory] = 0.6 }}, "cluster memory", "in the baseline"},
		{"an uplink thinner than a link", 6, plants{racks(func(h int) int { return h / 3 }, 1)}, "uplink bandwidth h3,h4,h5", "between h3,h4,h5 and h0,h1,h2"},
		{"a small rack behind it", 20, plants{racks(func(h int) int { return h / 18 }, 1)}, "uplink bandwidth h18,h19", ""},
		{"an uplink like a link", 6, plants{racks(func(h int) int { return h / 3 }, 10)}, "uplink bisection h0,h1,h2", "thin"},
		{"racks that alternate", 8, plants{racks(func(h int) int { return h % 2 }, 10)}, "uplink bisection h0,h2,h4,h6", "thin"},
		{"thin by design", 6, plants{racks(func(h int) int { return h / 3 }, 10), baseline, func(c *cluster) { c.Baseline.Bisected = 10 * gigabit }}, "", ""},
		{"a baseline of one rack excuses no uplink", 12, plants{racks(func(h int) int { return h / 6 }, 20), func(c *cluster) {
			old := newCluster(4, 0)
			old.survey()
			c.Baseline, old.Bisected = old.Figures, 18*gigabit
		}}, "uplink bisection h0,h1,h2,h3,h4,h5", "thin"},
		{"older processors", 6, plants{func(c *cluster) {
			c.Hosts[4].CPU, c.Hosts[5].Cores, c.speed[own(Compute, 4)], c.speed[own(Compute, 5)] = "Opteron", 4, 0.1, 0.5
		}}, "", ""},
		{"one MTU", 3, plants{func(c *cluster) { c.Hosts[1].NIC.MTU = 9000 }}, "host bandwidth h1!", "MTU: 9000 on eth0, against 1500"},
		{"two MTUs", 2, plants{func(c *cluster) { c.Hosts[1].NIC.MTU = 9000 }}, "cluster bandwidth", "1500 on h0; 9000 on h1"},
		{"a bad cable", 4, plants{func(c *cluster) { c.Hosts[1].NIC.Speed = gigabit; c.slowNIC(1, 0.1) }}, "host bandwidth h1!", "link speed"},
		{"a faster card", 4, plants{func(c *cluster) { c.Hosts[1].NIC.Speed = 25 * gigabit }}, "", ""},
		{"a lost module", 4, plants{baseline, func(c *cluster) { c.Hosts[1].Memory = 48 << 30 }}, "host memory h1!", "48 GiB"},
		{"a change to all, of which one was dead", 4, plants{baseline, func(c *cluster) {
			c.Baseline.Hosts[3] = Host{Name: "h3", Lost: "is unreachable"}
			for i := range c.Hosts {
				c.Hosts[i].Memory = 48 << 30
			}
		}}, "cluster memory", "has changed"},
		{"a wrong answer", 2, plants{func(c *cluster) { c.Hosts[1].Wrong, c.Hosts[1].WrongIn = "a bit", "memory" }}, "host memory h1!", "wrong"},
		{"damage", 3, plants{func(c *cluster) { c.Damaged[Pair{2, 1}] = true }}, "link bandwidth h2,h1", "damages"},
		{"a refused login", 3, plants{func(c *cluster) { c.Hosts[1].Lost, c.Hosts[1].Excused = "denies", true }}, "host reach h1", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			seeds(t, 5, func(seed uint64) {
				c := newCluster(test.hosts, seed)
				for _, plant := range test.plants {
					plant(c)
				}
				if v := c.finds(t, test.want); test.reason != "" && !strings.Contains(v.Findings[0].Reason, test.reason) {
					t.Fatalf("the reason is %q, want one with %q", v.Findings[0].Reason, test.reason)
				}
			})
		})
	}
}

func TestManyHostsTakeFewRetests(t *testing.T) {
	const n = 128
	c := newCluster(n, 1)
	// Pairs hinder each other in the survey, though the network is sound enough.
	c.rack, c.uplink = func(host int) int { return host / 16 }, 11*10*gigabit
	c.noise = func(c *cluster) float64 {
		if c.tests == 0 && c.random.IntN(10) == 0 {
			return 0.5
		}
		return quiet(c)
	}
	c.slowNIC(17, 0.1)
	c.speed[own(Compute, 40)], c.speed[Subject{Bandwidth, Pair{99, 3}}] = 0.5, 0.1
	c.finds(t, "host bandwidth h17!", "host compute h40!", "link bandwidth h99,h3")
	if c.tests > 8*n {
		t.Errorf("%d tests followed the survey", c.tests)
	}
}

func TestSlowingUnderLoad(t *testing.T) {
	for _, test := range []struct {
		ends []float64 // over the first rate, for each host
		want string
	}{
		{[]float64{0.5}, "host burn-in h0!"},
		{[]float64{0.9, 1, 0.85}, ""},
		{[]float64{1, 0.6, 0.95}, "host burn-in h1!"},
		{[]float64{0.6, 0.62, 0.58}, "cluster burn-in h0,h1,h2"},
		{[]float64{0.6, 0.2, 0.6}, "cluster burn-in h0,h1,h2; host burn-in h1!"},
	} {
		c := newCluster(len(test.ends), 1)
		for i, end := range test.ends {
			for step := range 40 {
				rate := quiet(c) * max(end, 1-0.05*float64(max(step-3, 0)))
				if step == 39 {
					rate /= 10 // one stall is no slowing
				}
				c.Hosts[i].BurnIn = append(c.Hosts[i].BurnIn, Stint{float64(step), rate})
			}
		}
		c.finds(t, test.want)
	}
}
