package main

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// sendFirst has ranks 0 and 1 each send before they receive.
func sendFirst(world *mpi.Comm, args []string) error {
	if world.Rank() > 1 {
		return nil
	}
	buf := make([]byte, must(strconv.Atoi(args[0])))
	if err := mpi.Send(world, buf, 1-world.Rank(), 3); err != nil {
		return err
	}
	_, err := mpi.Recv(world, buf, 1-world.Rank(), 3)
	return err
}

// stall has rank 1 compute for so long, while the others wait in a barrier.
func stall(world *mpi.Comm, args []string) error {
	fmt.Println("started")
	length := must(time.ParseDuration(args[0]))
	for start, busy := time.Now(), world.Rank() == 1; busy && time.Since(start) < length; {
		_ = start
	}
	return world.Barrier()
}

// reports fails the test if standard error lacks a pattern.
func (l *launched) reports(patterns ...string) {
	l.t.Helper()
	if err := l.lacks(patterns...); err != nil {
		l.t.Error(err)
	}
}

func eachKindOfRank(t *testing.T, test func(t *testing.T, flags string)) {
	t.Parallel()
	for kind, flags := range map[string]string{"processes": "-n 4 ", "goroutines": "-n 4 --goroutines "} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, flags)
		})
	}
}

func crossedSends(bytes int) []string {
	return []string{
		fmt.Sprintf("rank 0 waits in Send at HERE for rank 1 to receive %d bytes with tag 3", bytes),
		fmt.Sprintf("rank 1 waits in Send at HERE for rank 0 to receive %d bytes with tag 3", bytes),
		"each of ranks 2 to 3 has finished",
	}
}

func TestADeadlockIsReportedAndLaterEndsTheJob(t *testing.T) {
	eachKindOfRank(t, func(t *testing.T, flags string) {
		l := parleyRun(t, flags, rankArgs("send-first", "8388608")...).start()
		l.await("the deadlock is reported", func() bool { return strings.Contains(l.stderr.String(), "ends in 1m0s") })
		l.reports(crossedSends(8 << 20)...)
		l.signal(syscall.SIGTERM)
		l.exits(128 + int(syscall.SIGTERM))

		parleyRun(t, flags+"--deadlock-timeout 1s", rankArgs("send-first", "8388608")...).exits(1).reports("(?s)ends in 1s.*deadlock: no rank can go on")
	})
}

func TestStrictModeFindsAProgramThatNeedsBuffering(t *testing.T) {
	eachKindOfRank(t, func(t *testing.T, flags string) {
		parleyRun(t, flags, rankArgs("send-first", "8")...).succeeds()
		parleyRun(t, flags+"--strict", rankArgs("send-first", "8")...).exits(1).complains("deadlock: no rank").reports(crossedSends(8)...)
	})
}

func TestWhileARankComputesThereIsNoReport(t *testing.T) {
	eachKindOfRank(t, func(t *testing.T, flags string) {
		parleyRun(t, flags+"--strict", rankArgs("stall", "1s")...).succeeds()
	})
}

func TestQuitAndTimeoutShowWhatEachRankIsDoing(t *testing.T) {
	picture := []string{`rank 1 is busy outside Parley \(.*\) at HERE`, "(rank 0|0 to .) (waits|is) in Barrier at HERE"}
	eachKindOfRank(t, func(t *testing.T, flags string) {
		atBest(t, 50*time.Millisecond, func(pause time.Duration) error {
			l := parleyRun(t, flags, rankArgs("stall", "1h")...).start()
			l.awaitOutput("started", 4)
			time.Sleep(pause) // for the ranks to get past their printing
			l.signal(syscall.SIGQUIT)
			return l.exits(128 + int(syscall.SIGQUIT)).lacks(picture...)
		})
		atBest(t, 400*time.Millisecond, func(timeout time.Duration) error {
			return parleyRun(t, fmt.Sprint(flags, "--timeout ", timeout), rankArgs("stall", "1h")...).exits(124).lacks(picture...)
		})
	})
}
