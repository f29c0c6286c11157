//go:build site

package site_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/transport/site/sitetest"
	"github.com/parley-mpi/parley/mpi"
)

const (
	programVariable = "SITE_PROGRAM"
	apart           = "PARLEY_RANKS_PER_HOST=1"
)

// TestMain lets the test binary be a rank.
func TestMain(m *testing.M) {
	if name := os.Getenv(programVariable); name != "" {
		mpi.Main(programs[name])
		return
	}
	if flag.Parse(); os.Getenv(testVariable) != "" {
		_ = flag.Set("test.run", "^"+os.Getenv(testVariable)+"$") // it exists
	}
	m.Run()
}

var programs = map[string]func(*mpi.Comm) error{
	"describe": func(world *mpi.Comm) error {
		sum, err := mpi.AllreduceValue(world, world.Rank(), mpi.Sum)
		if world.Rank() == 0 {
			fmt.Printf("%d ranks sum to %d over %s, encrypted: %v\n", world.Size(), sum, world.Transport(), world.Network().Encrypted)
		}
		return err
	},
	"linger": func(world *mpi.Comm) error {
		if err := mpi.Finalize(world); err != nil || world.Rank() == 0 {
			return err
		}
		time.Sleep(500 * time.Millisecond)
		fmt.Println("still here")
		return nil
	},
	"child": func(world *mpi.Comm) error {
		child := exec.Command(os.Args[0])
		child.Env, child.Stdout, child.Stderr = append(os.Environ(), programVariable+"=describe"), os.Stdout, os.Stderr
		return child.Run()
	},
	"abort": func(world *mpi.Comm) error {
		if world.Rank() == 2 {
			world.Abort(4)
		}
		for {
			runtime.Gosched()
		}
	},
	"all fail": func(world *mpi.Comm) error { return errors.Join(world.Barrier(), errors.New("no luck")) },
	"die": func(world *mpi.Comm) error {
		if world.Rank() == 1 {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return world.Barrier()
	},
	"hang": func(world *mpi.Comm) error {
		_, err := mpi.Recv(world, []int{0}, (world.Rank()+1)%world.Size(), 7)
		return err
	},
	"fault": func(world *mpi.Comm) error { // which Go turns into a panic, if it still has the signal
		if world.Rank() == 1 {
			var nothing *os.ProcAttr
			fmt.Println(nothing.Dir)
		}
		return world.Barrier()
	},
	"overlap": overlap,
	"idle":    idle,
}

// overlap has rank 1 make no call until rank 0's long send has ended.
func overlap(world *mpi.Comm) error {
	want, mark := bytes.Repeat([]byte("0123456"), 2<<20), os.Getenv("MARK")
	if world.Rank() == 0 {
		return errors.Join(mpi.Send(world, want, 1, 0), os.WriteFile(mark, nil, 0o600))
	}
	got := make([]byte, len(want))
	request := mpi.Irecv(world, got, 0, 0)
	for _, err := os.Stat(mark); err != nil; _, err = os.Stat(mark) {
		runtime.GC()
	}
	if _, err := request.Wait(); err != nil || !bytes.Equal(got, want) {
		return errors.Join(err, errors.New("the message has not arrived whole"))
	}
	return nil
}

// idle prints the share of a core that rank 1 uses while it waits.
func idle(world *mpi.Comm) error {
	const wait = 2 * time.Second
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	err := world.Barrier()
	before := used()
	if world.Rank() == 0 {
		time.Sleep(wait)
	}
	if err = errors.Join(err, world.Barrier()); world.Rank() == 1 {
		fmt.Println(float64(used()-before) / float64(wait))
	}
	return err
}

func program(name string) string { return programVariable + "=" + name }

// prints checks that a job has succeeded, and printed these parts.
func prints(t *testing.T, o sitetest.Outcome, parts ...string) {
	t.Helper()
	if o.Status != 0 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(o.Stdout, part) }) {
		t.Errorf("got %+v, want success with %q", o, parts)
	}
}

// fails checks a job's status, and that it has one message of Parley's, which holds want.
func fails(t *testing.T, o sitetest.Outcome, status int, want string) {
	t.Helper()
	if o.Status != status || strings.Count(o.Stderr, "parley: ") != 1 || !strings.Contains(o.Stderr, want) {
		t.Errorf("got %+v, want status %d and one message with %q", o, status, want)
	}
}

func TestTheJobNamesItsTransport(t *testing.T) {
	prints(t, sitetest.Run(t, 3, program("describe")), "3 ranks sum to 3 over shared memory, ")
	prints(t, sitetest.Run(t, 3, program("describe"), "PARLEY_RANKS_PER_HOST=2"), "over shared memory and ", "MPI", "encrypted: false")
	prints(t, sitetest.Run(t, 2, program("describe"), "PARLEY_TRANSPORT=tcp"), "2 ranks sum to 1 over TCP")
}

func TestWithoutTheSitesLauncher(t *testing.T) {
	prints(t, sitetest.Exec(t, os.Args[:1], program("describe")), "1 ranks")
	prints(t, sitetest.Exec(t, os.Args[:1], program("describe"), "PARLEY_GOROUTINES=3"), "3 ranks sum to 3 over goroutines")
	prints(t, sitetest.Run(t, 2, program("child"), "PARLEY_TRANSPORT=site"), "1 ranks")
	fails(t, sitetest.Exec(t, os.Args[:1], program("describe"), "RANK=0", "WORLD_SIZE=2"), 1, "finds no other rank")

	var stdout bytes.Buffer
	err := launch.Run(launch.Job{Programs: []launch.Program{{Args: os.Args[:1], Ranks: 3}}, Env: append(os.Environ(), program("describe")), Stdout: &stdout})
	if err != nil || !strings.Contains(stdout.String(), "3 ranks sum to 3 over shared memory") {
		t.Errorf("under parley run: %v\n%s", err, &stdout)
	}
}

func TestARankOutlivesOneThatHasFinalized(t *testing.T) {
	prints(t, sitetest.Run(t, 2, program("linger")), "still here")
}

func TestFailuresEndTheJob(t *testing.T) {
	fails(t, sitetest.Run(t, 3, program("abort")), 4, "rank 2 aborted")
	fails(t, sitetest.Run(t, 4, program("all fail"), apart), 1, "no luck")
	fails(t, sitetest.Run(t, 2, program("fault"), apart), 2, "nil pointer dereference")
	fails(t, sitetest.Run(t, 3, program("hang"), apart, "PARLEY_STRICT=1"), 1, "for a message from rank 0 with tag 7")
	if o := sitetest.Run(t, 3, program("die"), apart); o.Status == 0 {
		t.Errorf("a job with a dead rank has succeeded: %+v", o)
	}
}

func TestARankThatComputesMakesProgress(t *testing.T) {
	for _, inPlace := range []string{"0", "1"} {
		prints(t, sitetest.Run(t, 2, program("overlap"), apart, "MARK="+t.TempDir()+"/sent", "PARLEY_SITE_IN_PLACE="+inPlace))
	}
}

func TestARankThatWaitsLeavesItsCore(t *testing.T) {
	o := sitetest.Run(t, 2, program("idle"), apart)
	var share float64
	if _, err := fmt.Sscan(o.Stdout, &share); err != nil || share > 0.05 {
		t.Errorf("got %+v, want a small share", o)
	}
	t.Logf("%.1f%% of a core", 100*share)
}
