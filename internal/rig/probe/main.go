// Probe is a job for tests of launchers. Every pair of ranks exchanges data and
// checks it, and rank 0 prints a line such as
//
//	6 ranks on 3 hosts sum to 15
//
// Then the ranks do as the arguments say, if there are any:
//
//	where        each prints its rank, host and processor
//	memory       rank 0 prints the ranks' mean peak memory in KiB
//	abort RANK   that rank aborts with 4, while the others wait for it
//	hang         each waits for a message from the next: a deadlock
//	sleep TIME   all sleep, and then exchange data again
//	compute TIME rank 0 computes while the others wait for it, likewise
//	stream N     two ranks time N long messages beside a bare TCP stream
//	talk         all exchange data for ever
package main

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func main() {
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		if err := report(world); err != nil {
			return err
		}
		return act(world, flag.Arg(0), flag.Arg(1))
	})
}

func hostname() string {
	name, _ := os.Hostname() // a missing name shows in the count of hosts
	return name
}

func report(world *mpi.Comm) error {
	if err := exchange(world); err != nil {
		return err
	}
	hosts := make([]uint32, world.Size())
	if err := mpi.Allgather(world, []uint32{crc32.ChecksumIEEE([]byte(hostname()))}, hosts); err != nil {
		return err
	}
	slices.Sort(hosts)
	sum, err := mpi.AllreduceValue(world, world.Rank(), mpi.Sum)
	if want := world.Size() * (world.Size() - 1) / 2; err == nil && sum != want {
		return fmt.Errorf("the ranks sum to %d, want %d", sum, want)
	}
	if err == nil && world.Rank() == 0 {
		fmt.Println(world.Size(), "ranks on", len(slices.Compact(hosts)), "hosts sum to", sum)
	}
	return err
}

// exchange has each rank send every other a number that only those two share.
func exchange(world *mpi.Comm) error {
	size := world.Size()
	send, recv := make([]int, size), make([]int, size)
	for peer := range size {
		send[peer] = world.Rank()*size + peer
	}
	if err := mpi.Alltoall(world, send, recv); err != nil {
		return err
	}
	for peer, got := range recv {
		if want := peer*size + world.Rank(); got != want {
			return fmt.Errorf("rank %d sent %d, want %d", peer, got, want)
		}
	}
	return nil
}

func act(world *mpi.Comm, action, argument string) error {
	switch action {
	case "":
		return nil
	case "where":
		fmt.Println(world.Rank(), hostname(), runtime.GOARCH)
		return nil
	case "memory":
		return reportMemory(world)
	case "abort":
		return abort(world, argument)
	case "hang":
		return awaitRank(world, (world.Rank()+1)%world.Size())
	case "sleep", "compute":
		return passTime(world, action, argument)
	case "stream":
		return stream(world, argument)
	case "talk":
		for {
			if err := exchange(world); err != nil {
				return err
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	return fmt.Errorf("unknown action %q", action)
}

func awaitRank(world *mpi.Comm, source int) error {
	_, err := mpi.Recv(world, make([]byte, 1), source, 99)
	return err
}

func abort(world *mpi.Comm, rank string) error {
	victim, err := strconv.Atoi(rank)
	if err := errors.Join(err, world.Barrier()); err != nil {
		return err
	}
	if world.Rank() == victim {
		world.Abort(4)
	}
	return awaitRank(world, victim)
}

func passTime(world *mpi.Comm, how, duration string) error {
	d, err := time.ParseDuration(duration)
	if err != nil {
		return err
	}
	if how == "sleep" {
		time.Sleep(d)
	} else if world.Rank() == 0 {
		for start := time.Now(); time.Since(start) < d; {
			continue
		}
	}
	return exchange(world)
}

func reportMemory(world *mpi.Comm) error {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var peak int
	if _, err := fmt.Sscan(rest, &peak); err != nil {
		return err
	}
	total, err := mpi.AllreduceValue(world, peak, mpi.Sum)
	if err == nil && world.Rank() == 0 {
		fmt.Println("memory", total/world.Size())
	}
	return err
}
