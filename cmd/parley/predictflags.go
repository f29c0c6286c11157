package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/wireup"
)

const (
	maxCases = 256

	// Within these bounds no time overflows.
	maxLatency, minBandwidth, maxBandwidth = 3600, 1, 1e18
)

// predictFlags say which machines to predict.
type predictFlags struct {
	machines                                        []string
	networkSpeeds, cpuSpeeds, latencies, bandwidths []float64
	ranksPerHost                                    []int
	ideal                                           bool
}

func (f *predictFlags) add(set *pflag.FlagSet) {
	set.StringArrayVar(&f.machines, "machine", nil, "replay on `MACHINE`: a name that parley machines lists, or a file; may be repeated")
	listFlag(set, &f.networkSpeeds, machine.ParseFactor, "network-speed", "divide all time between hosts by `X`")
	listFlag(set, &f.cpuSpeeds, machine.ParseFactor, "cpu-speed", "divide computation by `X`")
	listFlag(set, &f.latencies, parseLatency, "latency", "give the network a latency of `TIME`, such as 50us")
	listFlag(set, &f.bandwidths, parseBandwidth, "bandwidth", "give the network a bandwidth of `RATE`, such as 10Gbit/s or 1.2MB/s")
	listFlag(set, &f.ranksPerHost, parseRanksPerHost, "ranks-per-host", "put `N` consecutive ranks on each host")
	set.BoolVar(&f.ideal, "ideal", false, "make every message free; beside a list, add a row for that")
}

// listFlag adds a flag that takes values between commas, and may be repeated.
func listFlag[T comparable](set *pflag.FlagSet, values *[]T, parse func(string) (T, error), name, usage string) {
	set.Func(name, usage, func(text string) error {
		for field := range strings.SplitSeq(text, ",") {
			x, err := parse(strings.TrimSpace(field))
			if err != nil {
				return err
			}
			if !slices.Contains(*values, x) {
				*values = append(*values, x)
			}
		}
		return nil
	})
}

func parseLatency(text string) (float64, error) {
	x, err := machine.ParseTime(text)
	if err == nil && x > maxLatency {
		err = errors.New("want a latency of at most an hour")
	}
	return x, err
}

func parseBandwidth(text string) (float64, error) {
	x, err := machine.ParseRate(text)
	if err == nil && (x < minBandwidth || x > maxBandwidth) {
		err = fmt.Errorf("want a rate from %d to %g bytes a second", minBandwidth, maxBandwidth)
	}
	return x, err
}

func parseRanksPerHost(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > wireup.MaxRanks {
		return 0, fmt.Errorf("want a number of ranks from 1 to %d", wireup.MaxRanks)
	}
	return n, nil
}

// describeNetworkAlone reports whether the flags give figures for a network, but do not say who is on it.
func (f *predictFlags) describeNetworkAlone() bool {
	return f.machines == nil && f.ranksPerHost == nil && (f.latencies != nil || f.bandwidths != nil)
}

// cases returns every combination of the flags' values.
func (f *predictFlags) cases() ([]replay.Case, error) {
	machines, err := loadMachines(f.machines)
	if err != nil {
		return nil, err
	}
	cases := []replay.Case{{}}
	cases = vary(cases, machines, func(c *replay.Case, m *machine.Machine) { c.Machine = m })
	cases = vary(cases, f.ranksPerHost, func(c *replay.Case, n int) { c.RanksPerHost = n })
	cases = vary(cases, f.cpuSpeeds, func(c *replay.Case, x float64) { c.CPUSpeed = x })
	cases = vary(cases, f.latencies, func(c *replay.Case, x float64) { c.Latency, c.HasLatency = x, true })
	cases = vary(cases, f.bandwidths, func(c *replay.Case, x float64) { c.Bandwidth = x })
	cases = vary(cases, f.networkSpeeds, func(c *replay.Case, x float64) { c.NetworkSpeed = x })
	switch first := cases[0]; {
	case len(cases) > maxCases:
		return nil, fmt.Errorf("the flags' values make more than %d combinations", maxCases)
	case !f.ideal:
	case len(cases) > 1 || f.networkSpeeds != nil || f.latencies != nil || f.bandwidths != nil:
		cases = append(cases, replay.Case{Machine: first.Machine, RanksPerHost: first.RanksPerHost, CPUSpeed: first.CPUSpeed, Ideal: true})
	default:
		cases[0].Ideal = true
	}
	return cases, nil
}

// vary returns each case with each of the values, if there are any, and stops once they are too many.
func vary[T any](cases []replay.Case, values []T, set func(*replay.Case, T)) (all []replay.Case) {
	if len(values) == 0 || len(cases) > maxCases {
		return cases
	}
	for _, c := range cases {
		for _, x := range values {
			set(&c, x)
			all = append(all, c)
		}
	}
	return all
}

// loadMachines takes commas to part machines, unless they join the files of one.
func loadMachines(names []string) (machines []*machine.Machine, err error) {
	for _, name := range names {
		parts := strings.Split(name, ",")
		if !slices.ContainsFunc(parts, func(part string) bool { _, err := machine.Lookup(part); return err == nil }) {
			parts = []string{name}
		}
		for _, part := range parts {
			m, err := loadMachine(strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			machines = append(machines, m)
		}
	}
	return machines, nil
}
