package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/suggest"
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
	if question := suggestMachine(name); question != "" {
		err = fmt.Errorf("%w: %s", err, question)
	}
	return nil, fmt.Errorf("%w\nMACHINE is a name that parley machines lists, or a file", err)
}

// suggestMachine asks after the built-in machines that a word describes, or is a misspelling of.
func suggestMachine(word string) string {
	var names, described []string
	for _, m := range machine.Builtin() {
		if names = append(names, m.Name); len(word) >= 3 && strings.Contains(strings.ToLower(m.About), strings.ToLower(word)) {
			described = append(described, m.Name)
		}
	}
	if described != nil {
		return "did you mean " + strings.Join(described, " or ") + "?"
	}
	return suggest.Question(word, names)
}
