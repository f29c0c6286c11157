package launch

import (
	"context"
	"syscall"

	"github.com/parley-mpi/parley/internal/wireup"
)

// A host runs some of a job's processes, as the supervisor orders. It is a
// [machine], or a [remote], which stands for a machine in another host's agent.
type host interface {
	// run ends the host's processes once ctx is done, and then returns. Before
	// that it returns only if it has lost them, and reportFinished still follows.
	run(ctx context.Context, orders <-chan order, send func(report))
}

// An order goes from the supervisor to every host.
type order struct {
	Kind   orderKind
	Signal string // by name, since systems number them differently
}

type orderKind int

const (
	orderStart     orderKind = iota
	orderSignal              // signal the processes, but for a debugger
	orderEnd                 // likewise, and start no more
	orderInterrupt           // likewise, and signal the debugger too
	orderDescribe            // start no more, and ask the job's members what they wait for
)

// Orders with these signals suspend and resume a job.
const (
	signalSuspend = "SIGTSTP"
	signalResume  = "SIGCONT"
)

// maxOrders is how many orders can wait for a host. One that lets so many wait
// is about to be given up.
const maxOrders = 256

// A report goes from a host to the supervisor. A host's reports keep their order.
type report struct {
	Kind     reportKind
	Rank     int
	Event    wireup.Event
	Direct   bool // the rank had joined in the process that was started, and not behind a wrapper
	Exit     exit
	Failure  *Failure
	Profiles map[string][]byte // by file name, in an agent's reportFinished
}

type reportKind int

const (
	reportReady     reportKind = iota // it has the programs, and awaits orderStart
	reportStarted                     // Rank
	reportEvent                       // Event and Direct
	reportExit                        // Rank and Exit
	reportFailure                     // Failure
	reportSuspended                   // it has passed on signalSuspend
	reportIdle                        // no process runs, or will
	reportFinished                    // and their output has been written
)

// An exit is the way that a process ended.
type exit struct {
	Code   int
	Signal syscall.Signal // 0 unless one killed it
	Killer string         // the signal, as its own system describes it
}
