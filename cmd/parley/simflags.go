package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/wireup"
)

// addSimulationFlags adds the flags of a command whose ranks can be simulated.
func (f *jobFlags) addSimulationFlags() {
	f.set.String("simulate", "", "run on a simulated `MACHINE`: a name from parley machines, or a file")
	f.set.String("flop-rate", "", "simulate ranks that do `RATE` operations a second, such as 2.9e6")
	f.set.String("network-speed", "", "simulate a network that is `X` times as fast")
	f.set.String("cpu-speed", "", "simulate computation that is `X` times as fast as measured here, or as declared")
}

// addDeclaredFlag adds the flag of a command that simulates the user's own program.
func (f *jobFlags) addDeclaredFlag() {
	f.set.Bool("declared", false, "simulate only the computation that the program declares, so that times repeat exactly")
}

// overrideSimulation applies the flags, and turns a file into a profile that a rank can read.
func overrideSimulation(set *pflag.FlagSet, s *wireup.Simulation) error {
	if set.Lookup("simulate") == nil {
		*s = wireup.Simulation{}
		return nil
	}
	if set.Changed("declared") {
		s.Declared, _ = set.GetBool("declared")
	}
	if err := cmp.Or(
		override(set, "simulate", &s.Machine, parseMachineName),
		override(set, "flop-rate", &s.FlopRate, machine.ParseFlopRate),
		override(set, "network-speed", &s.NetworkSpeed, machine.ParseFactor),
		override(set, "cpu-speed", &s.CPUSpeed, machine.ParseFactor),
	); err != nil {
		return err
	}
	if s.Machine == "" {
		for _, name := range []string{"flop-rate", "network-speed", "cpu-speed", "declared"} {
			if set.Changed(name) {
				return fmt.Errorf("--%s needs --simulate MACHINE", name)
			}
		}
		return nil
	}
	if machine.IsProfile([]byte(s.Machine)) {
		return nil
	}
	m, err := loadMachine(s.Machine)
	if builtin, _ := machine.Lookup(s.Machine); err != nil || reflect.DeepEqual(m, builtin) {
		return err
	}
	text, err := json.Marshal(m)
	s.Machine = string(text)
	return err
}

func parseMachineName(name string) (string, error) {
	if name == "" {
		return "", errors.New("want a name from parley machines, or a file")
	}
	return name, nil
}

// refuseInSimulation returns an error if a flag is given that is only for real ranks.
func refuseInSimulation(set *pflag.FlagSet) error {
	for _, name := range []string{"hosts", "hostfile", "per-host", "transport", "iface", "label", "bind"} {
		if set.Changed(name) {
			return fmt.Errorf("--%s cannot go with --simulate, which runs all ranks in one process here", name)
		}
	}
	return nil
}
