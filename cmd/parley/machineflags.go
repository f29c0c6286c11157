package main

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/machine"
)

// loadMachine returns the profile that a MACHINE argument names.
func loadMachine(name string) (*machine.Machine, error) {
	m, err := machine.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("%w; see parley machines", err)
	}
	return m, nil
}
