package wireup

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// setenv sets NAME=VALUE entries, and undoes what Join does to the environment
// when the test ends.
func setenv(t *testing.T, entries ...string) {
	t.Setenv(envJoined, "")
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestJoinWithoutALauncher(t *testing.T) {
	for env, size := range map[string]int{
		"":                                       1,
		"PARLEY_GOROUTINES=5":                    5,
		"PARLEY_TRANSPORT=tcp PARLEY_TIMEOUT=1h": 1,
		"PMI_SIZE=1 PMI_RANK=0 PMI_FD=99 SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4": 1,
		"SLURM_PROCID=0 SLURM_NTASKS=4": 1, // a batch script
		"WORLD_SIZE=4":                  1,
		"JOB_COMPLETION_INDEX=3":        1, // one of several independent runs
		"SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0": 1,
		"RANK=0 WORLD_SIZE=1 MASTER_ADDR=localhost":                         1,
	} {
		t.Run(env, func(t *testing.T) {
			setenv(t, strings.Fields(env)...)
			j, err := Join()
			if err != nil {
				t.Fatal(err)
			}
			if j.Rank != 0 || j.Size != size || j.Goroutines != (size > 1) || j.Cores < 1 || j.Memory != nil {
				t.Errorf("joined %+v", j)
			}
			if err := j.Leave(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestJoinRefusesWhatItCannotHonour(t *testing.T) {
	for env, want := range map[string]string{
		"PMI_SIZE=4 PMI_RANK=0":                                                       "PMI_SIZE=4",
		"PMI_SIZE=4 PARLEY_GOROUTINES=2":                                              "PMI_SIZE=4",
		"PMI_SIZE=4 PMI_RANK=0 PMI_FD=999":                                            "PMI_FD is 999, which is no socket",
		"PMI_PORT=localhost:1":                                                        "PMI_ID is not",
		"PMIX_RANK=1":                                                                 "PMIX_RANK=1",
		"PALS_RANKID=0":                                                               "PALS",
		"OMPI_COMM_WORLD_SIZE=4":                                                      "mpirun",
		"OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=0":                               "nothing tells this job from another",
		"RANK=0 WORLD_SIZE=2":                                                         "set PARLEY_RENDEZVOUS",
		"RANK=2 WORLD_SIZE=2 MASTER_ADDR=localhost":                                   "from 0 to 1",
		"RANK=0 WORLD_SIZE=99999 MASTER_ADDR=localhost":                               "from 1 to 65536",
		"RANK=0 WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT=http":                  `MASTER_PORT is "http"`,
		"RANK=0 WORLD_SIZE=2 MASTER_ADDR=localhost PARLEY_GOROUTINES=2":               "several processes",
		"JOB_COMPLETION_INDEX=0 PARLEY_RENDEZVOUS=localhost":                          "without PARLEY_SIZE",
		"JOB_COMPLETION_INDEX=0 PARLEY_SIZE=2":                                        "set PARLEY_RENDEZVOUS",
		"JOB_COMPLETION_INDEX=0 PARLEY_SIZE=2 PARLEY_RENDEZVOUS=localhost:0":          "want rank 0's HOST",
		"SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4":                       "SLURM_STEP_NODELIST",
		"SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 MV2_COMM_WORLD_SIZE=4": "MVAPICH",
		"PARLEY_SIZE=4":                                                               "parley run",
		"PARLEY_SIZE=0":                                                               `PARLEY_SIZE is "0"`,
		"PARLEY_SIZE=4 PARLEY_RANK=4":                                                 "from 0 to 3",
		"PARLEY_SIZE=4 PARLEY_GOROUTINES=2":                                           "several processes",
		"PARLEY_GOROUTINES=yes":                                                       `PARLEY_GOROUTINES is "yes"`,
		"PARLEY_TIMEOUT=10":                                                           `PARLEY_TIMEOUT is "10"`,
		"PARLEY_STRICT=very":                                                          `PARLEY_STRICT is "very"`,
		"PARLEY_DEADLOCK_TIMEOUT=-1s":                                                 "or never",
		"PARLEY_TRANSPORT=pigeon":                                                     `"pigeon": want auto, shm, tcp or site`,
		"PARLEY_TRANSPORT=site":                                                       "go build -tags site",
		"PARLEY_TRANSPORT=site PARLEY_SOCKET=x":                                       "that MPI's mpiexec",
		"PARLEY_TRANSPORT=site PARLEY_GOROUTINES=2":                                   "cannot use the transport site",
		"PARLEY_TRANSPORT=tcp PARLEY_GOROUTINES=2":                                    "cannot use the transport tcp",
		"PARLEY_TRANSPORT=shm PARLEY_RANKS_PER_HOST=2":                                "shm cannot join",
		"PARLEY_SILENCE_TIMEOUT=1s":                                                   "at least 5s",
	} {
		t.Run(env, func(t *testing.T) {
			setenv(t, strings.Fields(env)...)
			_, err := Join()
			wantError(t, err, want)
		})
	}
}

func TestSettingsReachTheRanks(t *testing.T) {
	defaults := Settings{DeadlockTimeout: time.Minute, Transport: "auto", SilenceTimeout: 30 * time.Second, StartTimeout: time.Minute}
	if s, err := ReadSettings(); err != nil || s != defaults {
		t.Errorf("the defaults are %+v, %v", s, err)
	}
	other := Settings{
		Strict: true, DeadlockTimeout: Never, Transport: "tcp", Interface: "eth7", Plaintext: true,
		SilenceTimeout: time.Hour, StartTimeout: time.Minute,
	}
	for _, want := range []Settings{other, defaults} {
		setenv(t, identity{size: 1}.environ(want.Environ([]string{"PARLEY_STRICT=1"}))...)
		if s, err := ReadSettings(); err != nil || s != want {
			t.Errorf("read %+v, %v; want %+v", s, err, want)
		}
		if j, err := Join(); err != nil || j.Strict != want.Strict || j.DeadlockTimeout != want.DeadlockTimeout {
			t.Errorf("with %+v, joined %+v, %v", want, j, err)
		}
	}
}

func TestARankJoinsOnceAndLeavesNoIdentityBehind(t *testing.T) {
	setenv(t, "PARLEY_GOROUTINES=3", "PARLEY_SECRET=for the rank alone")
	if _, err := Join(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{envSecret, envGoroutines} {
		if value, ok := os.LookupEnv(name); ok {
			t.Errorf("%s is still %q", name, value)
		}
	}
	_, err := Join()
	wantError(t, err, "already joined")
}

func TestUsableCoresNeitherHeedsNorChangesGOMAXPROCS(t *testing.T) {
	tooMany := runtime.NumCPU() + 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(tooMany))
	if cores := UsableCores(); cores < 1 || cores > runtime.NumCPU() || runtime.GOMAXPROCS(0) != tooMany {
		t.Errorf("%d usable cores of %d, with GOMAXPROCS now %d", cores, runtime.NumCPU(), runtime.GOMAXPROCS(0))
	}
}
