package trace

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// decode makes the trace of a file's contents.
func (c *contents) decode() (*Trace, error) {
	t := &Trace{Command: c.Command, Date: c.Date, Network: c.Network, Cut: !c.whole, Ranks: make([]Rank, len(c.streams))}
	tables := make([]*timetable, len(c.Machines))
	for i, marks := range c.marks {
		tables[i] = newTimetable(marks)
	}
	if c.simulation != nil {
		c.placeSimulated(t)
	} else {
		c.place(t, tables)
	}
	// clocks turn each rank's ticks into the job's time.
	clocks := make([]func(ticks int64) time.Duration, len(t.Ranks))
	for rank, machine := range c.Placement {
		switch table := tables[machine]; {
		case c.simulation != nil:
			clocks[rank] = func(ticks int64) time.Duration { return time.Duration(ticks) }
		case table != nil:
			clocks[rank] = new(*table).time // a copy, since ranks are decoded at the same time
		case len(c.streams[rank]) > 0:
			return nil, fmt.Errorf("the trace is damaged: nothing gives the rate of rank %d's clock", rank)
		}
	}
	if err := t.decode(c.streams, clocks); err != nil {
		return nil, fmt.Errorf("the trace is damaged: %w", err)
	}
	t.rebase(c.streams)
	t.Link()
	return t, nil
}

// place puts the ranks on their hosts, among which a machine's cores are divided.
func (c *contents) place(t *Trace, tables []*timetable) {
	hosts := c.Hosts
	if hosts == nil {
		hosts = c.Placement
	}
	t.Hosts = make([]Host, slices.Max(hosts)+1)
	onHost, onMachine := make([]int64, len(t.Hosts)), make([]int64, len(c.Machines))
	for rank, host := range hosts {
		t.Ranks[rank].Host = int(host)
		onHost[host]++
		onMachine[c.Placement[rank]]++
	}
	for rank, host := range hosts {
		i := c.Placement[rank]
		t.Hosts[host] = Host{Name: c.Machines[i].Name, Cores: int(max(1, int64(c.Machines[i].Cores)*onHost[host]/onMachine[i]))}
		if onHost[host] < onMachine[i] {
			t.Hosts[host].Whole = c.Machines[i].Cores
		}
		if len(c.Machines) > 1 && tables[i] != nil {
			t.Hosts[host].Doubt = tables[i].doubt
		}
	}
}

// placeSimulated gives each rank a core.
func (c *contents) placeSimulated(t *Trace) {
	t.Simulated, t.Network, t.Profile = c.simulation.Machine, c.simulation.Machine, c.simulation.Profile
	for rank := range t.Ranks {
		host := rank
		if c.simulation.Hosts != nil {
			host = int(c.simulation.Hosts[rank])
		}
		for len(t.Hosts) <= host {
			t.Hosts = append(t.Hosts, Host{Name: fmt.Sprint("node", len(t.Hosts))})
		}
		t.Ranks[rank].Host = host
		t.Hosts[host].Cores++
	}
}

// rebase has the time start with the first rank. A rank without a stream has no times.
func (t *Trace) rebase(streams [][]byte) {
	origin := time.Duration(math.MaxInt64)
	for i := range t.Ranks {
		if len(streams[i]) > 0 {
			origin = min(origin, t.Ranks[i].Start)
		}
	}
	for i := range t.Ranks {
		if r := &t.Ranks[i]; len(streams[i]) > 0 {
			r.Start, r.End = r.Start-origin, r.End-origin
			for j := range r.Calls {
				r.Calls[j].Begin -= origin
				r.Calls[j].End -= origin
			}
		}
	}
}
