package launch

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

// AsMpiexec returns the job as the launchers of other MPIs would take it: a
// program that is not in PATH may be in the working folder. It refuses a program
// that was built for one of them, each of whose processes would be a job by itself.
func (job Job) AsMpiexec() (Job, error) {
	job.Programs = slices.Clone(job.Programs)
	for i, p := range job.Programs {
		path, err := p.find()
		if err != nil && isBare(p.Args[0]) {
			p.Args = slices.Concat([]string{"." + string(filepath.Separator) + p.Args[0]}, p.Args[1:])
			if path, err = p.find(); err == nil {
				job.Programs[i] = p
			}
		}
		if library := cargo.OtherMPI(path); library != "" && (p.Ranks > 1 || len(job.Programs) > 1) {
			return Job{}, fmt.Errorf("%s is linked to %s, whose ranks this mpiexec cannot connect: build it with Parley's mpicc, or use its own MPI's mpiexec", p.Args[0], library)
		}
	}
	return job, nil
}
