package wireup

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
)

// The variables with which a user helps ranks to find each other.
const (
	envRendezvous = "PARLEY_RENDEZVOUS"
	envJob        = "PARLEY_JOB"
)

// A launcher is a way in which something other than parley run starts ranks.
type launcher struct {
	name       string
	rank, size string   // the variables that give them; a launcher may lack either
	shownBy    string   // another variable that must be set
	job        []string // variables that tell its jobs apart
	// describe completes an identity that has its rank and size. It is nil for
	// a launcher whose ranks Parley cannot connect.
	describe func(*identity, Settings) error
}

const (
	envSlurmRank = "SLURM_PROCID"
	envSlurmSize = "SLURM_STEP_NUM_TASKS" // a batch script has SLURM_NTASKS too
	envIndex     = "JOB_COMPLETION_INDEX"
)

// launchers lists them from the innermost outwards, since they nest and the
// outer one's variables leak through.
func launchers() []launcher {
	torchJob := []string{"MASTER_PORT", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"}
	slurmJob := []string{"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}
	ompiJob := []string{"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}
	return []launcher{
		{"a launcher that sets " + envSize, envRank, envSize, "", nil, describeAddressed},
		{"Kubernetes", envIndex, envSize, "", nil, describeAddressed},
		{"torchrun", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", torchJob, describeAddressed},
		{"a PMI launcher", "PMI_RANK", "PMI_SIZE", "PMI_FD", nil, describePMI},
		{"a PMI launcher", "", "", "PMI_PORT", nil, describePMI},
		{"Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "", ompiJob, describeOpenMPI},
		{"a torchrun-style launcher", "RANK", "WORLD_SIZE", "", torchJob, describeAddressed},
		{"Kubernetes", envIndex, "WORLD_SIZE", "", torchJob, describeAddressed},

		{name: "a PMI launcher that lacks PMI_FD or PMI_RANK", size: "PMI_SIZE"},
		{name: "Open MPI's mpirun, but without OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE"},
		{name: "MVAPICH's mpirun_rsh", size: "MV2_COMM_WORLD_SIZE"},
		{name: "Flux without its simple PMI", size: "FLUX_JOB_SIZE", shownBy: "FLUX_TASK_RANK"},
		{name: "a PMIx launcher", rank: "PMIX_RANK"},
		{name: "Cray's PALS", rank: "PALS_RANKID"},
		{name: "Cray's aprun", rank: "ALPS_APP_PE"},
		{name: "Kubernetes, but without " + envSize, rank: envIndex, shownBy: envRendezvous},

		{"Slurm's srun", envSlurmRank, envSlurmSize, "SLURM_STEP_ID", slurmJob, describeSlurm},
	}
}

// variables returns those that show the launcher.
func (l launcher) variables() []string {
	return slices.DeleteFunc([]string{l.size, l.rank, l.shownBy}, func(name string) bool { return name == "" })
}

func (l launcher) isShown() bool {
	return !slices.ContainsFunc(l.variables(), func(name string) bool { return os.Getenv(name) == "" })
}

// fingerprint tells what the launcher has given this process from what it would
// give one that it started afresh.
func (l launcher) fingerprint() string {
	return digest(values(slices.Concat(l.variables(), l.job)...))[:12]
}

// findLauncher returns the one that started this process, or nil. It passes
// over those that started an ancestor which has joined its job.
func findLauncher(inherited []string) *launcher {
	for _, l := range launchers() {
		// Slurm's plugins set the variables of other launchers too.
		echoesSlurm := l.describe == nil &&
			(l.size == "" || os.Getenv(l.size) == os.Getenv(envSlurmSize)) && (l.rank == "" || os.Getenv(l.rank) == os.Getenv(envSlurmRank)) &&
			os.Getenv(envSlurmSize) != ""
		if l.isShown() && !echoesSlurm && !slices.Contains(inherited, l.fingerprint()) {
			return &l
		}
	}
	return nil
}

// isAlone reports whether the launcher says that it has started no other rank.
func (l launcher) isAlone() bool { return l.size != "" && os.Getenv(l.size) == "1" }

// identify returns the identity that the launcher gives this process.
func (l launcher) identify(settings Settings) (id identity, err error) {
	shown := l.variables()[0]
	switch {
	case l.describe == nil:
		// Each would run alone as rank 0, and the job would seem to work.
		return identity{}, fmt.Errorf("started by %s (%s=%s), whose ranks Parley cannot connect: use parley run, or give each process %s, %s and %s",
			l.name, shown, os.Getenv(shown), envRank, envSize, envRendezvous)
	case settings.Goroutines > 0:
		return identity{}, fmt.Errorf("%s is set in a job of several processes (%s=%s): use parley run --goroutines", envGoroutines, shown, os.Getenv(shown))
	}
	if id, err = readPlace(l.rank, l.size); err != nil {
		return identity{}, err
	}
	id.meeting = &meeting{job: values(append(l.job, envJob)...), chair: chairRankZero, secret: readSecretSource()}
	if err := l.describe(&id, settings); err != nil {
		return identity{}, fmt.Errorf("started by %s: %w", l.name, err)
	}
	// Any user can read the name, and so learns nothing from it.
	id.socket = "parley-" + digest(fmt.Sprint(os.Geteuid(), id.meeting.job, id.meeting.doors, id.meeting.secret))
	return id, nil
}

// values returns a text that differs if any of the variables does.
func values(names ...string) string {
	var text []byte
	for _, name := range names {
		text = strconv.AppendQuote(text, os.Getenv(name))
	}
	return string(text)
}

func digest(text string) string {
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", hash[:16])
}
