package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
)

func parleyConflict(t *testing.T, flags string, args ...string) *launched {
	return prepare(t, append(append([]string{self(), "conflict"}, strings.Fields(flags)...), args...))
}

// conflictResults runs a command that writes JSON to standard output.
func conflictResults(l *launched) *report.Report {
	l.t.Helper()
	var r report.Report
	if err := json.Unmarshal([]byte(l.exits(0).stdout.String()), &r); err != nil {
		l.t.Fatal(err)
	}
	return &r
}

func TestConflictSimulate(t *testing.T) {
	t.Chdir(t.TempDir())
	source := parleyConflict(t, "show mul3").succeeds().stdout.String()
	if err := os.WriteFile("mine.cal", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	if listing := parleyConflict(t, "show Machine").succeeds().stdout.String(); !strings.Contains(listing, "bank_busy") {
		t.Errorf("the machine's parameters are:\n%s", listing)
	}
	const flags = "simulate --processors 2 --banks 16 --samples 8 --json - --kernel "
	builtIn := conflictResults(parleyConflict(t, flags+"mul3"))
	mine := conflictResults(parleyConflict(t, flags+"mine.cal --html mine.html"))
	for _, metric := range []string{"access_delay", "algorithm_delay", "sensitivity"} {
		got, want := mine.Select("conflict", metric), builtIn.Select("conflict", metric)
		if len(got) != 1 || len(want) != 1 || got[0].Value != want[0].Value || got[0].Value <= 0 || got[0].Value >= 1 {
			t.Errorf("%s is %v from the file, and %v built in", metric, got, want)
		}
	}
	if html := string(must(os.ReadFile("mine.html"))); strings.Count(html, "<figure") != 2 {
		t.Error("the report does not have its two figures")
	}
}

func TestConflictRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"bad.cal": "\nV1 V2+V9\nEX", "endless.cal": "TOP J TOP"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for flags, want := range map[string]string{
		"simulate":                  "--kernel needs a file",
		"simulate --kernel mul9":    `no file "mul9"`,
		"simulate --kernel bad.cal": "bad.cal:2: there is no register V9",
		"simulate --kernel endless.cal --max-clocks 999":   "endless.cal:1: the kernel has not reached EX within the limit of 999 clocks",
		"simulate --kernel endless.cal --json endless.cal": "would overwrite",
		"simulate --kernel mul3 --processors 0":            "cannot simulate 0 processors",
		"simulate --kernel mul3 --banks 0":                 "cannot simulate 0 banks",
		"simulate --kernel mul3 --print Z":                 `no data named "Z"`,
		"tables --set bank_busy=0":                         "bank_busy is 0: want 1 to",
		"tables --set speed=1":                             `no parameter "speed"`,
		"measure --rounds 5 true":                          "cannot measure 5 rounds",
		"measure --kernel mul3":                            `no built-in kernel "mul3"`,
		"measure ./absent":                                 "cannot run ./absent: no such file",
	} {
		parleyConflict(t, flags).exits(1).complains(want)
	}
}

func needSpareCore(t *testing.T) {
	if len(must(launch.Cores())) < 2 {
		unavailable(t, "measuring beside a load", errors.New("there is only one core"))
	}
}

func TestConflictMeasure(t *testing.T) {
	cores := len(must(launch.Cores()))
	r := conflictResults(parleyConflict(t, "measure --json - --cores "+strconv.Itoa(cores), "true"))
	if len(r.Results) != 0 || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "no spare core") {
		t.Errorf("with all cores taken, the report is %+v", r)
	}
	needSpareCore(t)
	parleyConflict(t, "measure", sh("echo out of luck >&2; exit 3")...).exits(1).complains("exit status 3", "out of luck")
	runs := filepath.Join(t.TempDir(), "runs")
	r = conflictResults(parleyConflict(t, "measure --json - --rounds 6", sh(`echo >>"$1"; echo not JSON`, runs)...))
	if n := len(must(os.ReadFile(runs))); n != 1+6*5 {
		t.Errorf("the program ran %d times", n)
	}
	if len(r.Select("conflict", "access_delay")) != 1 || len(r.Select("conflict", "algorithm_delay")) != 1 ||
		len(r.Select("conflict", "sensitivity"))+len(r.Notes) != 1 {
		t.Errorf("want two delays, and a ratio or the reason for none; the report is %+v", r)
	}
}

func TestConflictMeasureLeavesNoProcess(t *testing.T) {
	needSpareCore(t)
	// The keeper, the program, a child, and an orphan in a session of its own.
	const script = `sleep 100 & child=$!; orphan=$(setsid sleep 100 >/dev/null & echo $!); echo $PPID $$ $child $orphan >"$1"; wait`
	for sig, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		file := filepath.Join(t.TempDir(), "pids")
		l := parleyConflict(t, "measure", sh(script, file)...).start()
		var pids []int
		l.await("the program runs", func() bool {
			text, _ := os.ReadFile(file)
			for _, field := range strings.Fields(string(text)) {
				pids = append(pids, must(strconv.Atoi(field)))
			}
			return pids != nil
		})
		l.signal(sig)
		l.exits(status)
		awaitGone(t, pids...)
	}
}
