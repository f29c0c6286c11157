//go:build unix

package wireup

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const testSecret = "PARLEY_SECRET=correct-horse-battery-staple "

// A door is the environment of a job at a port of its own.
type door struct {
	t   *testing.T
	env string
}

func newDoor(t *testing.T, size int, env string) door {
	return door{t, fmt.Sprintf("WORLD_SIZE=%d MASTER_ADDR=127.0.0.1 MASTER_PORT=%d %s", size, freePort(t), env)}
}

func (d door) rank(rank int, machine, env string) *process {
	return start(d.t, fmt.Sprintf("%s RANK=%d TEST_MACHINE=%s %s", d.env, rank, machine, env))
}

// team starts a rank on each of the machines, which letters name.
func (d door) team(machines string) (tm team) {
	for rank, machine := range machines {
		tm = append(tm, d.rank(rank, string(machine), ""))
	}
	return tm
}

func TestTheTransportShmNeedsSharedMemoryOnlyBetweenProcesses(t *testing.T) {
	setenv(t, "PARLEY_TRANSPORT=shm")
	_, err := Join()
	check(t, err)
	if tm := newDoor(t, 2, testSecret+"PARLEY_TRANSPORT=shm").team("aa"); canShareMemory {
		tm.joined("aa").succeed()
	} else {
		tm.fail(1, patience, "processes cannot share memory")
	}
}

func TestEachLaunchersVariablesMakeOneJob(t *testing.T) {
	t.Parallel()
	// In each, R stands for the rank, L for its machine's number, and P for a port.
	for name, env := range map[string]string{
		"by hand":    "PARLEY_RANK=R PARLEY_SIZE=4 PARLEY_RENDEZVOUS=localhost:P",
		"Kubernetes": "JOB_COMPLETION_INDEX=R PARLEY_SIZE=4 PARLEY_RENDEZVOUS=127.0.0.1:P",
		"PyTorchJob": "RANK=R WORLD_SIZE=4 MASTER_ADDR=localhost MASTER_PORT=P",
		"torchrun under srun": "RANK=R WORLD_SIZE=4 MASTER_ADDR=localhost MASTER_PORT=P TORCHELASTIC_RUN_ID=none " +
			"PMI_FD=99 PMI_RANK=L PMI_SIZE=2",
		"mpirun": "OMPI_COMM_WORLD_RANK=R OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=P PMIX_RANK=R",
		"srun with PMIx": "SLURM_PROCID=R SLURM_STEP_NUM_TASKS=4 SLURM_JOB_ID=1 SLURM_STEP_ID=0 PMIX_RANK=R " +
			"PARLEY_RENDEZVOUS=127.0.0.1:P",
	} {
		for _, machines := range []string{"    ", "abab"} {
			t.Run(name+"/"+machines, func(t *testing.T) {
				t.Parallel()
				// On one machine there is no home, and so no secret.
				port, home := freePort(t), t.TempDir()
				var tm team
				for rank, machine := range machines {
					own := strings.NewReplacer("=R", fmt.Sprint("=", rank), "=L", fmt.Sprint("=", rank%2), "=P", fmt.Sprint("=", port), ":P", fmt.Sprint(":", port)).Replace(env)
					if machine != ' ' {
						own += " HOME=" + home + " TEST_MACHINE=" + string(machine)
					} else if name == "mpirun" {
						own += " OMPI_COMM_WORLD_LOCAL_SIZE=4"
					}
					tm = append(tm, start(t, own))
				}
				tm.joined(machines)
				want := "[1 1 1 1]"
				if machines == "abab" {
					tm[1].answers("call 2", "2")
					want = "[0 1 0 1]"
				}
				for _, p := range tm {
					p.ask("mark")
				}
				if canShareMemory {
					tm[1].answers("mark", want)
				}
				tm.succeed()
				if left, _ := filepath.Glob(filepath.Join(home, ".parley", "*")); len(left) > 1 {
					t.Errorf("the home has %q", left)
				}
			})
		}
	}
}

func TestJobsAtOnceStayApart(t *testing.T) {
	t.Parallel()
	one := newDoor(t, 2, "")
	jobs := []door{one, newDoor(t, 2, ""), {t, one.env + " PARLEY_JOB=other"}, {t, one.env + " " + testSecret}}
	teams := make([]team, len(jobs))
	for rank := range 2 {
		for i, job := range jobs {
			teams[i] = append(teams[i], job.rank(rank, "", ""))
		}
	}
	for _, tm := range teams {
		tm.joined("aa")
	}
	teams[0][1].ask("abort 3")
	teams[0].fail(3, endLimit, "rank 1 aborted")
	for _, tm := range teams[1:] {
		tm.succeed()
	}
}

func TestAFailureEndsEveryRankAndIsNamedOnce(t *testing.T) {
	t.Parallel()
	for _, machines := range []string{"aaa", "aabbc"} {
		for victim := range machines {
			t.Run(fmt.Sprint(machines, victim), func(t *testing.T) {
				tm := newDoor(t, len(machines), testSecret).team(machines).joined(machines)
				check(t, tm[victim].Process.Kill())
				tm.fail(1, endLimit, fmt.Sprintf("rank %d on %s died", victim, hostName()))

				tm = newDoor(t, len(machines), testSecret).team(machines).joined(machines)
				tm[victim].ask("abort 42")
				tm.fail(42, endLimit, fmt.Sprintf("rank %d aborted the job: as ordered", victim))
			})
		}
	}
}

func TestADeathEndsTheJobWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	var took time.Duration
	for range 7 { // a loaded machine can only make it slower
		tm, start := newDoor(t, 4, testSecret).team("aabb").joined("aabb"), time.Now()
		check(t, tm[3].Process.Kill())
		tm.exit(1, endLimit)
		if took = time.Since(start); took < 2*time.Second {
			return
		}
	}
	t.Errorf("it took %v", took)
}

func TestAStoppedRankIsNotDeadButDiesWithTheJob(t *testing.T) {
	t.Parallel()
	if !canShareMemory {
		t.Skip("only Linux tells a server the ids of its ranks")
	}
	job := newDoor(t, 3, testSecret+"PARLEY_SILENCE_TIMEOUT=5s")
	leader := job.rank(0, "a", "")
	job.awaitDoor().Close()
	tm := team{leader, job.rank(1, "a", ""), job.rank(2, "b", "")}.joined("aab")
	for _, p := range tm {
		check(t, p.Process.Signal(syscall.SIGSTOP))
	}
	time.Sleep(6 * time.Second)
	check(t, tm[0].Process.Signal(syscall.SIGCONT))
	check(t, tm[2].Process.Signal(syscall.SIGCONT))
	tm[2].answers("call 0", "0")
	tm[2].ask("abort 5")
	tm.fail(5, endLimit, "rank 2 aborted")
}

// awaitDoor returns a connection to the job's port.
func (d door) awaitDoor() net.Conn {
	_, port, _ := strings.Cut(strings.Fields(d.env)[2], "=")
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			return conn
		} else if time.Now().After(deadline) {
			d.t.Fatal(err)
		}
	}
}

func TestStrangersAtTheDoorDelayNobody(t *testing.T) {
	t.Parallel()
	job := newDoor(t, 2, testSecret)
	first := job.rank(0, "a", "")
	for _, words := range []string{"", `{"Job":`, "GET / HTTP/1.0\r\n\r\n", `{"Job":"another","Refusal":true}`} {
		conn := job.awaitDoor()
		defer conn.Close()
		fmt.Fprint(conn, words)
	}
	team{job.rank(1, "b", "PARLEY_SECRET=the-secret-of-another-job")}.fail(1, patience, "different secrets")
	team{first, job.rank(1, "b", "")}.joined("ab").succeed()
}

func TestRankZeroMayFinishFirstAndComeLast(t *testing.T) {
	t.Parallel()
	job := newDoor(t, 4, testSecret)
	tm := team{nil, job.rank(1, "a", ""), job.rank(2, "b", ""), job.rank(3, "c", "")}
	time.Sleep(300 * time.Millisecond)
	tm[0] = job.rank(0, "a", "")
	tm.joined("aabc")
	tm[0].orders.Close()
	tm[1].orders.Close()
	time.Sleep(300 * time.Millisecond)
	tm[2].answers("call 3", "3")
	tm.succeed()
}

func TestAStartThatCannotSucceedSaysWhy(t *testing.T) {
	t.Parallel()
	const hasty = "PARLEY_START_TIMEOUT=4s"
	for want, start := range map[string]func(job door) team{
		"rank 1 did not join the job within 4s": func(job door) team {
			return team{job.rank(0, "a", hasty), job.rank(2, "b", "")}
		},
		"ranks 0-1 did not join the job within 4s": func(job door) team { return team{job.rank(2, "", hasty)} },
		"did not hear from rank 0 within":          func(job door) team { return team{job.rank(2, "b", hasty)} },
		"PARLEY_PLAINTEXT: rank 0 has false, and rank 2 has true": func(job door) team {
			return team{job.rank(0, "a", ""), job.rank(2, "b", "PARLEY_PLAINTEXT=1")}
		},
		"the job's size: rank 0 has 3, and rank 1 has 2": func(job door) team {
			return team{job.rank(0, "", ""), job.rank(1, "", "WORLD_SIZE=2")}
		},
		"two processes of rank 1": func(job door) team { return team{job.rank(1, "", ""), job.rank(1, "", "")} },
		"this host has no address on nowhere0": func(job door) (tm team) {
			for rank := range 3 {
				tm = append(tm, job.rank(rank, "", "PARLEY_TRANSPORT=tcp PARLEY_IFACE=nowhere0"))
			}
			return tm
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			start(newDoor(t, 3, testSecret)).fail(1, patience, want)
		})
	}
}

func TestHomesThatAreNotSharedFailQuickly(t *testing.T) {
	t.Parallel()
	job := newDoor(t, 2, "PARLEY_START_TIMEOUT=1h")
	for _, p := range (team{job.rank(0, "a", "HOME="+t.TempDir()), job.rank(1, "b", "HOME="+t.TempDir())}) {
		team{p}.fail(1, patience, "give every rank the same PARLEY_SECRET")
	}
	team{job.rank(1, "b", "")}.fail(1, patience, "give every rank the same PARLEY_SECRET")
}

func TestSecrets(t *testing.T) {
	const secret = "0123456789abcdef"
	file := func(content string, mode os.FileMode) secretSource {
		path := filepath.Join(t.TempDir(), "secret")
		check(t, os.WriteFile(path, []byte(content), mode))
		check(t, os.Chmod(path, mode))
		return secretSource{file: path}
	}
	for _, s := range []secretSource{{text: secret + "\n"}, file(secret, 0o600), file("\ufeff"+secret+"\r\n\r\n", 0o400)} {
		if got, err := s.load(); string(got) != secret {
			t.Errorf("%v gives %q, %v", s, got, err)
		}
	}
	for want, s := range map[string]secretSource{
		"must have 16 to":          {text: "short"},
		"to 4096 characters":       file(strings.Repeat(secret, 1000), 0o600),
		"chmod 600":                file(secret, 0o640),
		"is not a file":            {file: t.TempDir()},
		"no such file":             {file: filepath.Join(t.TempDir(), "absent")},
		"and PARLEY_SECRET_FILE a": {secret, "file"},
	} {
		_, err := s.load()
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("%v shows the secret", err)
		}
	}
}

func TestARanksChildIsAJobOfItsOwnUnlessItIsLaunchedAsAnother(t *testing.T) {
	t.Parallel()
	tm := newDoor(t, 2, testSecret).team("ab").joined("ab")
	tm[1].answers(`sh "$0"; echo "$PARLEY_SECRET" "$RANK"`, "0 of 1, 1 here, hosts [] 1")
	order := fmt.Sprintf(`sh export TEST_MACHINE= MASTER_PORT=%d; RANK=0 "$0" >/dev/null & "$0" | cut -c-6; wait`, freePort(t))
	tm[1].answers(order, "1 of 2")
	tm.succeed()
}

func TestPortsThatParleyChooses(t *testing.T) {
	doorsOf := func(env string) (m *meeting) {
		t.Run(env, func(t *testing.T) {
			setenv(t, strings.Fields(env)...)
			id, err := takeIdentity(Settings{})
			check(t, err)
			m = id.meeting
		})
		return m
	}
	const step = "SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 SLURM_JOB_ID=7 SLURM_STEP_NODELIST=n[08-09],gpu3 "
	a, b := doorsOf(step+"SLURM_STEP_ID=0 SLURM_NODEID=0"), doorsOf(step+"SLURM_STEP_ID=1 SLURM_NODEID=1")
	if !strings.HasPrefix(a.doors[0], "n08:") || a.doors[0] == b.doors[0] || a.chair != chairHere || b.chair != chairElsewhere || a.oneMachine {
		t.Errorf("two steps meet at %+v and %+v", a, b)
	}
	if m := doorsOf(step + "SLURM_STEP_ID=0 SLURM_STEP_NUM_NODES=1"); !m.oneMachine {
		t.Errorf("a step on one node meets at %+v", m)
	}
	for env, want := range map[string]string{
		"MASTER_ADDR=a MASTER_PORT=100 TORCHELASTIC_USE_AGENT_STORE=True": "[a:101 a:102 a:103 a:104]",
		"MASTER_ADDR=fd00::1":                  "[[fd00::1]:29500]",
		"MASTER_ADDR=a PARLEY_RENDEZVOUS=b":    "[b:29500]",
		"PARLEY_RENDEZVOUS=fd00::1":            "[[fd00::1]:29500]",
		"PARLEY_RENDEZVOUS=[fd00::1]:7 RANK=1": "[[fd00::1]:7]",
	} {
		if got := fmt.Sprint(doorsOf("RANK=0 WORLD_SIZE=2 " + env).doors); got != want {
			t.Errorf("%s gives %s, want %s", env, got, want)
		}
	}
}

// It leaves its notice, and on some systems its socket.
func TestAStartThatWasKilledDoesNotSpoilTheNext(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	rank := func(rank int) *process {
		return start(t, fmt.Sprintf("OMPI_COMM_WORLD_RANK=%d TEST_MACHINE=%[1]d OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=%s HOME=%[2]s", rank, home))
	}
	killed := rank(0)
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if notices, _ := filepath.Glob(filepath.Join(home, ".parley", "job-*")); notices != nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("rank 0 leaves no notice")
		}
	}
	check(t, killed.Process.Kill())
	<-killed.exited
	second := rank(1)
	time.Sleep(300 * time.Millisecond)
	team{rank(0), second}.joined("01").succeed()
}
