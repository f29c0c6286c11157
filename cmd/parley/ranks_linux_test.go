package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/sandbox"
	"github.com/parley-mpi/parley/mpi"
)

// runRank runs one of the programs that the tests start.
func runRank(name string, args []string) {
	if name == "confined" {
		runConfined(args[0], args[1], args[2:])
	}
	if rank := os.Getenv("PARLEY_RANK"); rank != "" && slices.Contains(strings.Split(os.Getenv(denyRanks), ","), rank) {
		exitIfUnavailable(sandbox.DenyCrossProcessAccess())
	}
	program := map[string]func(*mpi.Comm, []string) error{
		"sum":        sumRanks,
		"block":      block,
		"compute":    compute,
		"traffic":    endlessTraffic,
		"alltoall":   exchangeBlocks,
		"echo":       echoLarge,
		"overlap":    overlap,
		"idle":       idle,
		"placement":  reportPlacement,
		"fail":       failOnRankOne,
		"long-lines": printLongLines,
		"busy":       keepBusy,
		"parent":     startChild,
		"send-first": sendFirst,
		"stall":      stall,
		"planted":    plantedWaits,
		"round":      passRound,
		"outlive":    outliveSignal,
	}[name]
	mpi.Main(func(world *mpi.Comm) error { return program(world, args) })
}

// denyRanks lists the ranks that may not touch another process's memory.
const denyRanks = "PARLEY_TEST_DENY_RANKS"

func sumRanks(world *mpi.Comm, _ []string) error {
	sum, err := mpi.AllreduceValue(world, world.Rank(), mpi.Sum)
	if world.Rank() == 0 {
		fmt.Println(world.Size(), "ranks sum to", sum)
	}
	return err
}

func announce() { fmt.Println("pid", os.Getpid()) }

func waitForNothing(world *mpi.Comm) error {
	_, err := mpi.Recv(world, make([]byte, 1), mpi.AnySource, 99)
	return err
}

func block(world *mpi.Comm, _ []string) error {
	announce()
	return waitForNothing(world)
}

func compute(*mpi.Comm, []string) error {
	announce()
	for start := time.Now(); time.Since(start) < patience; {
		continue
	}
	return nil
}

// period is the length at which test data repeats: a prime, so that a piece
// misplaced by a power of two shows.
const period = 251

// fill fills b with data that depends on the seed. Like matches, it allocates
// nothing, since garbage would count towards a rank's memory.
func fill(b []byte, seed int) []byte {
	for i := range min(period, len(b)) {
		b[i] = byte(7*i + seed)
	}
	for filled := period; filled < len(b); {
		filled += copy(b[filled:], b[:filled])
	}
	return b
}

func matches(got []byte, seed int) bool {
	var first [period]byte
	n := min(period, len(got))
	return bytes.Equal(got[:n], fill(first[:n], seed)) && bytes.Equal(got[n:], got[:len(got)-n])
}

// alltoall exchanges and checks blocks of n bytes.
func alltoall(world *mpi.Comm, send, recv []byte, n, seed int) error {
	for peer := range world.Size() {
		fill(send[peer*n:][:n], seed+3*world.Rank()+peer)
	}
	if err := mpi.Alltoall(world, send[:n*world.Size()], recv[:n*world.Size()]); err != nil {
		return err
	}
	for peer := range world.Size() {
		if !matches(recv[peer*n:][:n], seed+3*peer+world.Rank()) {
			return fmt.Errorf("the %d bytes from rank %d are wrong", n, peer)
		}
	}
	return nil
}

// exchangeBlocks runs all-to-all exchanges of the given sizes, the largest last,
// and prints its peak memory in KiB beyond its buffers.
func exchangeBlocks(world *mpi.Comm, args []string) error {
	const enough = 1 << 20 // bytes of each size to each peer, which go round any ring
	rounds, sizes := must(strconv.Atoi(args[0])), args[1:]
	total := must(strconv.Atoi(sizes[len(sizes)-1])) * world.Size()
	send, recv := make([]byte, total), make([]byte, total)
	for _, size := range sizes {
		n := must(strconv.Atoi(size))
		for round := range min(rounds, enough/n) {
			if err := alltoall(world, send, recv, n, round); err != nil {
				return err
			}
		}
	}
	kib := func(field string) int {
		return must(strconv.Atoi(strings.TrimSuffix(procStatus(os.Getpid(), field), " kB")))
	}
	// The ranks of a host hold one copy of the program's code between them.
	code := kib("RssFile")
	fmt.Println(kib("VmHWM") - code + code/world.Size() - 2*total/1024)
	return nil
}

// endlessTraffic exchanges data made from a seed until rank 0's input ends.
func endlessTraffic(world *mpi.Comm, args []string) error {
	const n = 64 << 10
	var ended atomic.Int32
	if world.Rank() == 0 {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			ended.Store(1)
		}()
	}
	send, recv := make([]byte, n*world.Size()), make([]byte, n*world.Size())
	for round := 0; ; round++ {
		if err := alltoall(world, send, recv, n, must(strconv.Atoi(args[0]))+round); err != nil {
			return err
		}
		if round == 0 {
			announce()
		}
		if stop, err := mpi.AllreduceValue(world, ended.Load(), mpi.Max); stop == 1 || err != nil {
			return err
		}
	}
}

// echoLarge sends 8 MiB each way, twice. With an argument, both ranks lose
// access to each other's memory in between.
func echoLarge(world *mpi.Comm, args []string) error {
	const n = 8 << 20
	for seed := range 4 {
		if seed == 2 && len(args) > 0 {
			exitIfUnavailable(sandbox.DenyCrossProcessAccess())
		}
		peer := 1 - world.Rank()
		if world.Rank() == seed%2 {
			if err := mpi.Send(world, fill(make([]byte, n), seed), peer, 0); err != nil {
				return err
			}
		} else if err := receiveAndCheck(world, n, seed, peer); err != nil {
			return err
		}
	}
	return nil
}

func receiveAndCheck(world *mpi.Comm, n, seed, source int) error {
	got := make([]byte, n)
	if _, err := mpi.Recv(world, got, source, 0); err != nil {
		return err
	}
	if !matches(got, seed) {
		return errors.New("the data is wrong")
	}
	return nil
}

// overlap has rank 0 start a send and then compute, without calling MPI, until
// rank 1 says through a file that it has all the data.
func overlap(world *mpi.Comm, args []string) error {
	const n = 64 << 20
	received := args[0]
	if world.Rank() == 1 {
		return errors.Join(receiveAndCheck(world, n, 5, 0), os.WriteFile(received, nil, 0o600))
	}
	request := mpi.Isend(world, fill(make([]byte, n), 5), 1, 0)
	var arrived atomic.Bool
	go func() {
		for unix.Access(received, unix.F_OK) != nil {
			time.Sleep(10 * time.Millisecond)
		}
		arrived.Store(true)
	}()
	// The loop makes no system call, so it gives up its thread only if preempted.
	for start := time.Now(); !arrived.Load(); {
		if time.Since(start) > patience/2 {
			return errors.New("the message did not arrive while its sender computed")
		}
	}
	_, err := request.Wait()
	return err
}

// idle has every rank wait five seconds for the last, and print the share of a
// core that it used meanwhile.
func idle(world *mpi.Comm, _ []string) error {
	const wait = 5 * time.Second
	used := func() time.Duration {
		var usage unix.Rusage
		if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
			panic(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	if err := world.Barrier(); err != nil {
		return err
	}
	before := used()
	if world.Rank() == world.Size()-1 {
		time.Sleep(wait)
	}
	err := world.Barrier()
	fmt.Println(float64(used()-before) / float64(wait))
	return err
}

// reportPlacement keeps two goroutines busy, and prints how many CPUs each may
// use and GOMAXPROCS.
func reportPlacement(world *mpi.Comm, _ []string) error {
	var busy atomic.Int32
	counts := make(chan int)
	for range 2 {
		go func() {
			for busy.Add(1); busy.Load() < 2; {
				continue
			}
			set := affinity()
			counts <- set.Count()
		}()
	}
	fmt.Println("CPUs", <-counts, <-counts, "GOMAXPROCS", runtime.GOMAXPROCS(0))
	return world.Barrier()
}

// failOnRankOne has rank 1, or the only rank, fail while the others wait for it.
func failOnRankOne(world *mpi.Comm, args []string) error {
	announce()
	if err := world.Barrier(); err != nil {
		return err
	}
	if args[0] == "all-fail" {
		return errors.New("everyone's error")
	}
	if world.Rank() != min(1, world.Size()-1) {
		return waitForNothing(world)
	}
	switch args[0] {
	case "exit":
		os.Exit(must(strconv.Atoi(args[1])))
	case "abort":
		world.Abort(must(strconv.Atoi(args[1])))
	case "exit-slowly": // its connection closes well before its status is known
		return syscall.Exec("/bin/sh", sh("sleep 0.5; exit 3"), os.Environ())
	case "panic":
		panic("out of cheese")
	case "kill":
		return errors.Join(syscall.Kill(os.Getpid(), syscall.SIGKILL), waitForNothing(world))
	}
	return errors.New("the mesh is upside down")
}

func longLine(rank, i int) string {
	return fmt.Sprint(rank, " ", i, " ", strings.Repeat(string(rune('a'+rank)), 100_000))
}

// printLongLines prints lines in small pieces; then rank 3 aborts in mid-line.
func printLongLines(world *mpi.Comm, args []string) error {
	for i := range must(strconv.Atoi(args[0])) {
		for piece := range slices.Chunk([]byte(longLine(world.Rank(), i)+"\n"), 3000) {
			must(os.Stdout.Write(piece))
		}
	}
	fmt.Print("half a line from ", world.Rank())
	fmt.Fprint(os.Stderr, "half a complaint from ", world.Rank())
	if err := world.Barrier(); err != nil {
		return err
	}
	if world.Rank() == 3 {
		world.Abort(5)
	}
	return waitForNothing(world)
}

// startChild runs another MPI program as a child of each rank.
func startChild(*mpi.Comm, []string) error {
	child := exec.Command(self(), asRank, "sum")
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	return child.Run()
}
