package capi

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/mpi"
)

// The stages of a process.
const (
	fresh = iota
	running
	finalized
)

var (
	stage atomic.Int32
	world *mpi.Comm // nil until the process runs

	recorder *record.Recorder // nil unless it is traced
)

func mpiInit() error {
	_, err := mpiInitThread(abi.THREAD_SINGLE)
	return err
}

func mpiInitThread(required int) (provided int, err error) {
	if stage.Load() != fresh {
		return threadLevel, errorf(abi.ERR_OTHER, "MPI has been initialized before")
	}
	adoptEnviron()
	if world, err = mpi.Init(); err != nil {
		return 0, err
	}
	supportThreads(required)
	world.SetLocator(locate)
	if r := record.Of(world); r != nil {
		r.SetResolver(resolve)
		recorder = r
	}
	world.SetThreadProbe(othersMayCall)
	debug.SetPanicOnFault(true) // for this thread's calls; see crash
	defineDatatypes()
	defineComms()
	defineMessages()
	stage.Store(running)
	return threadLevel, nil
}

func mpiFinalize() error {
	if stage.Load() != running {
		return errNotRunning
	}
	self, all := comms.get(abi.COMM_SELF), comms.get(abi.COMM_WORLD)
	if err := cmp.Or(mpi.DeleteAttributes(&self.holder), mpi.DeleteAttributes(&all.holder), deletePredefinedAttributes()); err != nil {
		return err
	}
	host.flush.run() // another rank may end the job once this one has left
	err := mpi.Finalize(world)
	stage.Store(finalized)
	return err
}

func mpiInitialized() (bool, error) { return stage.Load() != fresh, nil }
func mpiFinalized() (bool, error)   { return stage.Load() == finalized, nil }
func mpiQueryThread() (int, error)  { return threadLevel, nil }

func mpiAbort(_ *comm, status int) error {
	host.flush.run()
	abort(status)
	return nil
}

func abort(status int) {
	if stage.Load() == running {
		world.Abort(status)
	}
	os.Exit(cmp.Or(status&0xff, 1))
}

func mpiGetVersion() (version, subversion int, err error) { return abi.VERSION, abi.SUBVERSION, nil }

func mpiGetLibraryVersion(out text) (int, error) {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	return out.put(fmt.Sprintf("Parley %s, built with %s", version, runtime.Version()), abi.MAX_LIBRARY_VERSION_STRING), nil
}

func mpiGetProcessorName(out text) (int, error) {
	name, err := world.ProcessorName()
	return out.put(name, abi.MAX_PROCESSOR_NAME), err
}

func mpiGetHwResourceInfo() (*info, error) { return new(info), nil }
