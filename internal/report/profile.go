package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/machine"
)

// ReadMachine reads a profile, or derives one from results that [ReadRuns] accepts.
func ReadMachine(name string) (*machine.Machine, error) {
	runs, err := ReadRuns(name)
	if p, ok := errors.AsType[profileError](err); ok && name == p.path {
		m, err := machine.Parse(p.text)
		if err != nil {
			return nil, fmt.Errorf("the profile %s: %w", name, err)
		}
		m.Name = cmp.Or(m.Name, name)
		return m, nil
	} else if err != nil {
		return nil, err
	}
	m, err := runs.machine()
	if err == nil {
		err = m.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not describe a machine: %w", name, err)
	}
	return m, nil
}

// A profileError is that of a file which holds a profile in place of results.
type profileError struct {
	path string
	text []byte
}

func (profileError) Error() string { return "it is a machine's profile, and holds no results" }

// machine derives a profile. Any run may measure shared memory, the network, or both.
func (r *Runs) machine() (*machine.Machine, error) {
	m := &machine.Machine{Name: r.Name, About: "measured", RanksPerHost: 1, Topology: machine.Topology{Kind: machine.Switch}}
	near, far := r.on(true), r.on(false)
	const mostSizes = 256 // as many as a profile has pieces
	if n := max(len(near.curve("echo", "time")), len(far.curve("echo", "time")), len(far.curve("overhead", "time"))); n > mostSizes {
		return nil, fmt.Errorf("it has the times of %d sizes, and the limit is %d", n, mostSizes)
	}
	memory, nearSource := near.link(true)
	network, farSource := far.link(false)
	m.LacksMemory, m.LacksNetwork = memory.Pieces == nil, network.Pieces == nil
	switch m.Memory, m.Network = memory, network; {
	case memory.Pieces == nil && network.Pieces == nil:
		return nil, errors.New("it has no times of an echo; run parley bench echo, or osu_latency")
	case network.Pieces == nil:
		m.Network, m.RanksPerHost = memory, max(near.Ranks, 1)
		farSource = "not measured, so other hosts are assumed to be as near as that"
	case memory.Pieces == nil:
		m.Memory, nearSource = machine.SharedMemory(), "not measured, so it is assumed to take 0.2 µs and 20 GB/s"
		fallthrough
	default:
		m.RanksPerHost = max(far.Machine.Ranks, 1)
	}
	m.Source = fmt.Sprintf("%s. Shared memory: %s. The network: %s. Assumed: one switch.", strings.Join(r.Paths, ", "), nearSource, farSource)
	if rate, test := r.Report().flopRate(); rate > 0 {
		m.FlopRate, m.Source = rate, m.Source+" The flop rate is that of "+test+"."
	}
	return m, nil
}

// on returns, as one report, the results that were measured within a host or between hosts.
func (r *Runs) on(oneHost bool) *Report {
	var parts []*Report
	for _, run := range r.reports {
		part := *run
		part.Results = filter(run.Results, func(x Result) bool {
			if x.Test == "distance" {
				return (x.Params["remote"] == 0 && isMemory(run.Transport)) == oneHost
			}
			return slices.Contains(linkTests, x.Test) && isMemory(cmp.Or(x.Transport, run.Transport)) == oneHost
		})
		if part.Results != nil {
			parts = append(parts, &part)
		}
	}
	if parts == nil {
		return new(Report)
	}
	return combine(parts)
}

// isMemory reports whether ranks of one host share memory under a transport.
func isMemory(transport string) bool {
	return strings.HasPrefix(transport, "shared memory") || transport == "goroutines"
}

// flopRate returns what one rank does in a tuned dense solve, or failing that at its peak.
func (r *Report) flopRate() (rate float64, test string) {
	for _, test := range []string{"linpack1000", "linpack", "lu", "peak"} {
		if rates := r.Select(test, "rate"); rates != nil {
			x, ranks := rates[0], 1
			if test == "linpack" || test == "lu" {
				ranks = max(cmp.Or(x.Params["ranks"], x.Ranks, r.Ranks), 1)
			}
			return x.Value / float64(ranks), test
		}
	}
	return 0, ""
}
