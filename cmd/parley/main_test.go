package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
)

// The tests run real processes, all of them this binary. It acts as parley when
// the variable asParley is set, and as a rank when its first argument is asRank.
const (
	asParley = "PARLEY_TEST_AS_PARLEY"
	asRank   = "test-rank"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == asRank:
		runRank(os.Args[2], os.Args[3:])
		return
	case os.Getenv(asParley) != "" && !slices.Contains(os.Args, "-test.fuzzworker"):
		main()
	}
	for name, value := range map[string]string{
		asParley: "1",
		// The race detector would otherwise sleep for a second in every process.
		"GORACE": "atexit_sleep_ms=0 " + os.Getenv("GORACE"),
	} {
		if err := os.Setenv(name, value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	// The tests' processes would inherit what nohup or a shell's & ignores, but not a handler.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	_ = flag.Set("test.parallel", "8") // many tests mostly wait; a flag that is given overrides this
	m.Run()
}
