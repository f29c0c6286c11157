package xmp

import (
	"fmt"
	"strings"
)

// A Machine is the timing and the memory protocol of the simulated computer. Times are in clocks,
// and a switch is 0 or 1. [Machine.Parameters] says what each field means.
type Machine struct {
	AddressAdd, AddressMultiply               int
	ScalarLogical, ScalarShift, ScalarAdd     int
	VectorLogical, VectorShift, VectorAdd     int
	FloatAdd, FloatMultiply, Reciprocal       int
	GetElement                                int
	OperandHold, UnitHold, ResultHold, Chain  int
	BranchTaken, BranchNotTaken, BranchSettle int
	Buffers, BufferChange, Fetch, FetchPair   int
	ScalarLoad, VectorLoad                    int
	LoadPortHold, StorePortHold               int
	BankBusy, Sections, SectionRun            int
	PriorityPeriod, KeepLine, HoldAllPorts    int
	ScalarConflicts                           int
}

// A Parameter is a field of a Machine, as a user sees it.
type Parameter struct {
	Name     string
	Value    *int
	Standard int
	Min, Max int
	Assumed  bool // no manual or paper that could be read gives it
	Meaning  string
}

// Parameters lists the machine's fields.
func (m *Machine) Parameters() []Parameter {
	const documented, assumed, slow = false, true, 1000
	return []Parameter{
		{"address_add", &m.AddressAdd, 2, 1, slow, documented, "time of the address adder"},
		{"address_multiply", &m.AddressMultiply, 4, 1, slow, documented, "time of the address multiplier"},
		{"scalar_logical", &m.ScalarLogical, 1, 1, slow, documented, "time of a scalar logical operation or move"},
		{"scalar_shift", &m.ScalarShift, 2, 1, slow, documented, "time of a scalar shift"},
		{"scalar_add", &m.ScalarAdd, 3, 1, slow, documented, "time of a scalar integer add"},
		{"vector_logical", &m.VectorLogical, 2, 1, slow, documented, "time of the vector logical unit"},
		{"vector_shift", &m.VectorShift, 3, 1, slow, documented, "time of the vector shifter"},
		{"vector_add", &m.VectorAdd, 3, 1, slow, documented, "time of the vector integer adder"},
		{"float_add", &m.FloatAdd, 6, 1, slow, documented, "time of the floating-point adder"},
		{"float_multiply", &m.FloatMultiply, 7, 1, slow, documented, "time of the floating-point multiplier"},
		{"reciprocal", &m.Reciprocal, 14, 1, slow, documented, "time of the reciprocal unit"},
		{"get_element", &m.GetElement, 4, 1, slow, documented, "time to move an element to an S register"},
		{"operand_hold", &m.OperandHold, 3, 0, slow, documented, "a vector operand is reserved for VL and this"},
		{"unit_hold", &m.UnitHold, 4, 0, slow, documented, "a unit is reserved for VL and this"},
		{"result_hold", &m.ResultHold, 5, 0, slow, documented, "a vector result is reserved for VL, the unit's time and this"},
		{"chain", &m.Chain, 4, 0, slow, assumed, "time from one unit's result to the next unit"},
		{"branch_taken", &m.BranchTaken, 5, 1, slow, documented, "time of a branch that is taken"},
		{"branch_not_taken", &m.BranchNotTaken, 2, 1, slow, documented, "time of one that is not"},
		{"branch_settle", &m.BranchSettle, 3, 0, slow, documented, "how long A0 or S0 must be idle before it is tested"},
		{"buffers", &m.Buffers, 4, 1, 64, documented, "instruction buffers, of 128 parcels each"},
		{"buffer_change", &m.BufferChange, 2, 0, slow, documented, "added time to go on in another buffer"},
		{"fetch", &m.Fetch, 11, 0, slow, assumed, "added time to fill a buffer"},
		{"fetch_pair", &m.FetchPair, 1, 0, 1, assumed, "a fetch also takes the lines of the paired processor"},
		{"scalar_load", &m.ScalarLoad, 14, 1, slow, assumed, "time of a scalar load"},
		{"vector_load", &m.VectorLoad, 17, 1, slow, assumed, "time from a bank to a V register"},
		{"load_port_hold", &m.LoadPortHold, 5, 0, slow, assumed, "a read port is reserved for VL and this"},
		{"store_port_hold", &m.StorePortHold, 6, 0, slow, assumed, "the write port is reserved for VL and this"},
		{"bank_busy", &m.BankBusy, 4, 1, slow, documented, "how long a reference keeps its bank"},
		{"sections", &m.Sections, 4, 1, 64, assumed, "sections, into each of which a processor has one line"},
		{"section_run", &m.SectionRun, 1, 1, MaxBanks, assumed, "consecutive banks in one section; 4 on the X-MP-4"},
		{"priority_period", &m.PriorityPeriod, 4, 0, slow, assumed, "time until the next processor comes first; 0 is never"},
		{"keep_line", &m.KeepLine, 0, 0, 1, assumed, "a request that meets a busy bank still takes its line"},
		{"hold_all_ports", &m.HoldAllPorts, 0, 0, 1, assumed, "a busy bank stops all ports of the processor"},
		{"scalar_conflicts", &m.ScalarConflicts, 1, 0, 1, assumed, "a scalar reference needs a bank, as an element does"},
	}
}

// Standard returns the X-MP-2, extended to any number of processors and banks.
func Standard() Machine {
	var m Machine
	for _, p := range m.Parameters() {
		*p.Value = p.Standard
	}
	return m
}

// Set changes the named parameter.
func (m *Machine) Set(name string, value int) error {
	var names []string
	for _, p := range m.Parameters() {
		if p.Name == name {
			if value < p.Min || value > p.Max {
				return fmt.Errorf("%s is %d: want %d to %d", name, value, p.Min, p.Max)
			}
			*p.Value = value
			return nil
		}
		names = append(names, p.Name)
	}
	return fmt.Errorf("the machine has no parameter %q; it has %s", name, strings.Join(names, ", "))
}
