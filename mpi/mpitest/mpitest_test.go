package mpitest_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func sum(t testing.TB, world *mpi.Comm) {
	if got, err := mpi.AllreduceValue(world, 1, mpi.Sum); got != world.Size() || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestRanksAreGoroutines(t *testing.T) {
	var ranks sync.Map
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		ranks.Store(world.Rank(), true)
		sum(t, world)
	})
	if _, ok := ranks.Load(2); !ok {
		t.Error("rank 2 did not run")
	}
}

func TestRanksAreProcesses(t *testing.T) {
	t.Run("a (sub)test", func(t *testing.T) {
		for _, size := range []int{2, 3} {
			mpitest.Config{Processes: true, Shuffles: 2}.Run(t, size, func(t testing.TB, world *mpi.Comm) {
				pids := make([]int, size)
				if err := mpi.Allgather(world, []int{os.Getpid()}, pids); err != nil || pids[0] == pids[1] {
					t.Errorf("process ids %v, error %v", pids, err)
				}
			})
		}
	})
}

func TestRanksMayWaitForTimers(t *testing.T) {
	mpitest.Config{Strict: true, DeadlockTimeout: -1}.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
		if world.Rank() == 0 {
			<-time.After(300 * time.Millisecond)
		}
		sum(t, world)
	})
}

func TestARankMaySkip(t *testing.T) {
	for _, processes := range []bool{false, true} {
		t.Run(fmt.Sprint(processes), func(t *testing.T) {
			mpitest.Config{Processes: processes}.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
				if world.Rank() == 1 {
					t.Skip("on purpose")
				}
				t.Error("an echo:", world.Barrier())
			})
			t.Error("the test went on")
		})
	}
}

// firstComeFirst wrongly expects wildcard receives to follow rank order.
func firstComeFirst(t testing.TB, world *mpi.Comm) {
	if world.Rank() == 1 {
		_ = mpi.Send(world, []int{1}, 0, 0)
		_ = mpi.Send(world, []int{1}, 2, 0)
		return
	}
	status, _ := mpi.Recv(world, []int{0}, mpi.AnySource, 0)
	if world.Rank() == 2 {
		_ = mpi.Send(world, []int{2}, 0, 0)
	} else if _, _ = mpi.Recv(world, []int{0}, mpi.AnySource, 0); status.Source != 1 {
		t.Error("overtaken")
	}
}

// faulty are tests that must fail, with output that matches.
var faulty = map[string]struct {
	config mpitest.Config
	f      func(testing.TB, *mpi.Comm)
	output string
}{
	"Error": {f: func(t testing.TB, world *mpi.Comm) {
		if world.Rank() == 1 {
			t.Errorf("wrong %s", "answer")
		}
	}, output: `mpitest_test.go:\d+: rank 1: wrong answer`},
	"Fatal": {f: func(t testing.TB, world *mpi.Comm) {
		if world.Rank() == 2 {
			t.Fatal("no input")
		}
		t.Error("an echo:", world.Barrier())
	}, output: `mpitest_test.go:\d+: rank 2: no input`},
	"Fatal in a goroutine": {f: func(t testing.TB, world *mpi.Comm) {
		var worker sync.WaitGroup
		if world.Rank() == 2 {
			worker.Go(func() { t.Fatal("no input") })
		}
		worker.Wait()
		t.Error("an echo:", world.Barrier())
	}, output: `^--- FAIL(?s:.*)mpitest_test.go:\d+: rank 2: no input\n.*FAIL\n(coverage.*\n)?$`},
	"Another job's abort": {f: func(t testing.TB, _ *mpi.Comm) { t.Error(mpi.ErrAborted) }, output: `rank 2: job aborted`},
	"Panic": {f: func(t testing.TB, world *mpi.Comm) {
		_ = []int{0, 1}[world.Rank()]
		t.Error("an echo:", world.Barrier())
	}, output: `rank 2.*panic: .*index out of range`},
	"Deadlock": {config: mpitest.Config{Strict: true}, f: func(t testing.TB, world *mpi.Comm) {
		t.Error("an echo:", mpi.Send(world, []int{1}, (world.Rank()+1)%3, 4))
	}, output: `rank 2 waits in Send at mpitest_test.go:\d+ for rank 0 to receive 8 bytes with tag 4`},
	"Shuffle": {config: mpitest.Config{Shuffles: 50}, f: firstComeFirst, output: `(?s)rank 0: overtaken.*MPITEST_SEED=\d+`},
}

func TestFailuresNameTheRank(t *testing.T) {
	for name, test := range faulty {
		for kind, processes := range map[string]bool{"goroutines": false, "processes": true} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				if test.config.Processes = processes; processes && runtime.GOOS != "linux" {
					t.Skip("process ranks need Linux")
				}
				if output, passed := failing(t, func() { test.config.Run(t, 3, test.f) }); passed ||
					!regexp.MustCompile(test.output).Match(output) || regexp.MustCompile("echo").Match(output) {
					t.Errorf("passed: %v; want only %s in\n%s", passed, test.output, output)
				}
			})
		}
	}
}

// failing runs the present test again in a child process, where it calls f.
func failing(t *testing.T, f func()) (output []byte, passed bool) {
	const variable = "EXPECT_FAILURE"
	if os.Getenv(variable) != "" {
		f()
		t.SkipNow()
	}
	cmd := exec.Command(os.Args[0], "-test.timeout=1m", "-test.run="+regexp.MustCompile("[^/]+").ReplaceAllString(t.Name(), "^$0$$"))
	cmd.Env = append(os.Environ(), variable+"=1", "GORACE=atexit_sleep_ms=0")
	output, err := cmd.CombinedOutput()
	return output, err == nil
}

// racing is failing for a program with a race. The detector misses one now and then:
// when the two accesses are simultaneous, or some early message happens to order
// them. So the program runs many times.
func racing(t *testing.T, f func()) (output []byte, passed bool) {
	return failing(t, func() {
		for range 25 {
			f()
		}
	})
}

func TestABufferTouchedInFlightIsARace(t *testing.T) {
	if !race.Enabled {
		t.Skip("needs -race")
	}
	const collective, matched, unknown = 7, 8, 9 // lengths that stand for other calls
	exchange := func(n int, early, late func(out, in []int)) func(testing.TB, *mpi.Comm) {
		return func(t testing.TB, world *mpi.Comm) {
			out, in := make([]int, n), make([]int, n)
			var requests []mpi.Request
			switch peer := 1 - world.Rank(); n {
			case collective:
				requests = append(requests, mpi.Iallreduce(world, out, in, mpi.Sum))
			case matched:
				sent := mpi.Isend(world, out, peer, 0)
				message, _ := world.Mprobe(peer, 0)
				requests = append(requests, sent, message.Irecv(mpi.Slice(in)))
			case unknown:
				sent := mpi.Isend(world, out, peer, 0)
				_, _ = world.Probe(peer, 0)
				requests = append(requests, sent, mpi.IrecvSlice(world, new(in), peer, 0))
			default:
				requests = append(requests, mpi.Irecv(world, in, peer, 0), mpi.Isend(world, out, peer, 0))
			}
			early(out, in)
			if err := mpi.Waitall(requests...); err != nil {
				t.Error(err)
			}
			late(out, in)
		}
	}
	nothing := func(_, _ []int) {}
	for size, n := range map[string]int{"short": 1, "long": 100_000, "collective": collective, "matched": matched, "unknown": unknown} {
		for name, touch := range map[string]func(out, in []int){
			"writing a send":    func(out, _ []int) { out[0]++ },
			"reading a receive": func(_, in []int) { t.Log(in[0]) },
		} {
			t.Run(size+"/"+name, func(t *testing.T) {
				output, _ := racing(t, func() { mpitest.Run(t, 2, exchange(n, touch, nothing)) })
				if !regexp.MustCompile(`(?s)DATA RACE.*mpitest_test.go`).Match(output) {
					t.Errorf("no race was reported:\n%s", output)
				}
				// Reading a send is no fault, nor is anything after the wait.
				mpitest.Run(t, 2, exchange(n, func(out, _ []int) { _ = out[0] }, touch))
			})
		}
	}
}
