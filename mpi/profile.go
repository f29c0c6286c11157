package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"

	"github.com/parley-mpi/parley/internal/wireup"
)

// startProfiling profiles this process, if the job asks for that, until the
// process leaves the job or the job ends.
func startProfiling(job *wireup.Job) error {
	if job.ProfileDir == "" {
		return nil
	}
	suffix := ".pprof"
	if !job.Goroutines {
		suffix = fmt.Sprintf(".%d.pprof", job.Rank)
		labelGoroutine(job, job.Rank)
	}
	cpuPath, heapPath := filepath.Join(job.ProfileDir, "cpu"+suffix), filepath.Join(job.ProfileDir, "heap"+suffix)
	// Should this run leave no profile, an older one must not pass for it.
	_, _ = os.Remove(cpuPath), os.Remove(heapPath)

	var cpu, heap bytes.Buffer
	if err := pprof.StartCPUProfile(&cpu); err != nil {
		return fmt.Errorf("cannot profile: %w", err)
	}
	job.OnEnd(func() error {
		pprof.StopCPUProfile()
		cpuErr := writeWhole(cpuPath, cpu.Bytes())
		runtime.GC() // a heap profile is as old as the last collection
		if err := errors.Join(cpuErr, pprof.WriteHeapProfile(&heap), writeWhole(heapPath, heap.Bytes())); err != nil {
			return fmt.Errorf("cannot write a profile: %w", err)
		}
		return nil
	})
	return nil
}

// labelGoroutine attributes to a rank the samples of the calling goroutine, and
// of those that it starts.
func labelGoroutine(job *wireup.Job, rank int) {
	if job.ProfileDir != "" {
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("rank", strconv.Itoa(rank))))
	}
}

// endOnSignal holds up the first signal that would end the process until the
// profiles and the trace are written, and then sends it again.
func endOnSignal(job *wireup.Job) {
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	go serve(func() {
		sig := <-signals
		job.PrepareExit()
		signal.Stop(signals)
		if self, err := os.FindProcess(os.Getpid()); err != nil || self.Signal(sig) != nil {
			os.Exit(128 + int(sig.(syscall.Signal))) // Windows cannot send one
		}
	})
}

// writeWhole writes a file under another name first, so that nobody sees half.
func writeWhole(path string, data []byte) error {
	partial := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	defer os.Remove(partial)
	if err := os.WriteFile(partial, data, 0o666); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
