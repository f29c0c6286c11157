package wireup

import (
	"fmt"
	"slices"
)

// refuseForeignLauncher returns an error if another launcher started this
// process as one of several. Each would otherwise run alone as rank 0, and the
// job would seem to work.
func refuseForeignLauncher(getenv func(string) string) error {
	// Launchers nest and the outer one's variables leak through, so the order
	// is from the innermost outwards, and the first match decides.
	launchers := []struct {
		name  string
		shown string   // the variable that gives the size, or else shows the launcher
		also  []string // must be set too
		sized bool
	}{
		{"a PMI launcher", "PMI_SIZE", nil, true},
		{"a PMI launcher", "PMI_PORT", nil, false},
		{"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", nil, true},
		{"a torchrun-style launcher", "WORLD_SIZE", []string{"RANK", "MASTER_ADDR"}, true},
		{"Slurm's srun", "SLURM_STEP_NUM_TASKS", []string{"SLURM_PROCID", "SLURM_STEP_ID"}, true},
		{"a PMIx launcher", "PMIX_RANK", nil, false},
	}
	unset := func(name string) bool { return getenv(name) == "" }
	for _, l := range launchers {
		if unset(l.shown) || slices.ContainsFunc(l.also, unset) {
			continue
		}
		if l.sized && getenv(l.shown) == "1" {
			return nil
		}
		return fmt.Errorf("started by %s (%s=%s), whose ranks Parley cannot connect: start the job with parley run",
			l.name, l.shown, getenv(l.shown))
	}
	return nil
}
