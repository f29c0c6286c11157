package capi

import (
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

func mpiAbiGetVersion() (major, minor int, err error) {
	return abi.ABI_VERSION, abi.ABI_SUBVERSION, nil
}

func mpiAbiGetInfo() (*info, error) {
	return newInfo("mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8"), nil
}

// The datatypes of Fortran are those of gfortran's defaults, and so are always set.
func mpiAbiGetFortranInfo() (*info, error) {
	i := newInfo("mpi_logical_size", "4", "mpi_integer_size", "4", "mpi_real_size", "4", "mpi_double_precision_size", "8")
	for name := range strings.FieldsSeq(`logical1 logical2 logical4 logical8 logical16 integer1 integer2 integer4 integer8 integer16
		real2 real4 real8 real16 complex4 complex8 complex16 complex32 double_complex`) {
		i.set("mpi_"+name+"_supported", strconv.FormatBool(name != "real2" && name != "complex4"))
	}
	return i, nil
}

func mpiAbiSetFortranInfo(*info) error                     { return class(abi.ERR_ABI) }
func mpiAbiSetFortranBooleans(int, address, address) error { return class(abi.ERR_ABI) }

func mpiAbiGetFortranBooleans(size int, truth, falsehood address) (set bool, err error) {
	yes, no := array[byte](truth, size), array[byte](falsehood, size)
	if yes == nil || no == nil || size > 16 || size&(size-1) != 0 {
		return false, errorf(abi.ERR_ARG, "a pointer is null, or no LOGICAL has %d bytes", size)
	}
	clear(yes)
	clear(no)
	yes[0] = 1
	return true, nil
}
