package wireup

import (
	"cmp"
	"strconv"

	units "github.com/parley-mpi/parley/internal/machine"
)

// The variables that stand for --simulate and the flags that go with it.
const (
	envSimulate     = "PARLEY_SIMULATE"
	envFlopRate     = "PARLEY_FLOP_RATE"
	envNetworkSpeed = "PARLEY_NETWORK_SPEED"
	envCPUSpeed     = "PARLEY_CPU_SPEED"
	envDeclared     = "PARLEY_DECLARED"
)

// A Simulation is the settings of a simulated job, as package mpi describes them.
type Simulation struct {
	Machine                          string
	FlopRate, NetworkSpeed, CPUSpeed float64
	Declared                         bool
}

func (s *Simulation) read() error {
	return cmp.Or(
		readVariable(envSimulate, &s.Machine, func(text string) (string, error) { return text, nil }),
		readVariable(envFlopRate, &s.FlopRate, units.ParseFlopRate),
		readVariable(envNetworkSpeed, &s.NetworkSpeed, units.ParseFactor),
		readVariable(envCPUSpeed, &s.CPUSpeed, units.ParseFactor),
		readVariable(envDeclared, &s.Declared, parseSwitch))
}

func (s *Simulation) environ(base []string) []string {
	env := without(base, envSimulate, envFlopRate, envNetworkSpeed, envCPUSpeed, envDeclared)
	if s.Machine == "" {
		return env
	}
	for name, value := range map[string]float64{envFlopRate: s.FlopRate, envNetworkSpeed: s.NetworkSpeed, envCPUSpeed: s.CPUSpeed} {
		if value != 0 {
			env = append(env, name+"="+strconv.FormatFloat(value, 'g', -1, 64))
		}
	}
	return append(env, envSimulate+"="+s.Machine, envDeclared+"="+strconv.FormatBool(s.Declared))
}
