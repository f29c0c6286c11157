package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report"
)

// loadMachine returns the profile that a MACHINE argument names. A built-in name
// wins over a file that has it, which ./NAME still reaches.
func loadMachine(name string) (*machine.Machine, error) {
	m, err := machine.Lookup(name)
	_, statErr := os.Stat(name)
	isPath := strings.ContainsAny(name, ".,")
	switch {
	case err == nil && (!isPath || statErr != nil):
		return m, nil
	case statErr == nil || isPath || name == "-":
		return report.ReadMachine(name)
	}
	return nil, fmt.Errorf("%w\nMACHINE is a name that parley machines lists, or a file", err)
}
