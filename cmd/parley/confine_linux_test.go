package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// statusUnavailable is the exit status of a test's process that the machine
// does not let set up its restriction.
const statusUnavailable = 77

func exitIfUnavailable(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(statusUnavailable)
	}
}

// thisBinary names the test binary even where its directory is hidden.
const thisBinary = "/proc/self/exe"

// confined prepares a command to run under one of runConfined's restrictions.
func confined(t *testing.T, restriction, value string, args []string) *launched {
	l := prepare(t, rankArgs("confined", append([]string{restriction, value}, args...)...))
	if restriction != "cpus" {
		l.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
	}
	return l
}

// runConfined restricts this process and replaces it with the command args.
func runConfined(restriction, value string, args []string) {
	runtime.LockOSThread()
	exitIfUnavailable(map[string]func(string) error{
		"cpus":     keepCPUs,
		"shm-size": shrinkShm,
		"meminfo":  replaceMeminfo,
		"scratch":  redirectScratch,
		"no-names": blockNameLookups,
	}[restriction](value))
	panic(syscall.Exec(args[0], args, os.Environ()))
}

func affinity() unix.CPUSet {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		panic(err)
	}
	return set
}

func keepCPUs(count string) error {
	set := affinity()
	for cpu := 0; set.Count() > must(strconv.Atoi(count)); cpu++ {
		set.Clear(cpu)
	}
	return unix.SchedSetaffinity(0, &set)
}

func shrinkShm(size string) error {
	return unix.Mount("tmpfs", "/dev/shm", "tmpfs", 0, "size="+size)
}

// redirectScratch makes dir appear wherever a program might leave files.
func redirectScratch(dir string) error {
	return errors.Join(
		os.Chdir(dir),
		unix.Mount(dir, "/dev/shm", "", unix.MS_BIND, ""),
		unix.Mount(dir, "/tmp", "", unix.MS_BIND, ""),
		os.Setenv("TMPDIR", "/tmp"), os.Setenv("HOME", "/tmp"), os.Setenv("XDG_RUNTIME_DIR", "/tmp"),
	)
}

// blockNameLookups gives the host a name that does not resolve, and replaces
// the resolver's files with a FIFO in dir, so that any lookup blocks for ever.
func blockNameLookups(dir string) error {
	fifo := filepath.Join(dir, "fifo")
	err := errors.Join(unix.Sethostname([]byte("nowhere.invalid")), unix.Mkfifo(fifo, 0o600))
	for _, file := range []string{"/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"} {
		if mountErr := unix.Mount(fifo, file, "", unix.MS_BIND, ""); !errors.Is(mountErr, unix.ENOENT) {
			err = errors.Join(err, mountErr)
		}
	}
	return err
}
