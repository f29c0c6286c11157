// Package solve is the work of parley solve: it reads a system, tries the
// methods that suit it, and checks the answer.
//
// Rank 0 holds the system and takes every decision. The other ranks are its crew,
// and follow its orders.
package solve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/mpi"
)

// A File is an input. Its name is for messages.
type File struct {
	Name string
	io.Reader
}

// A Task is a system to solve.
type Task struct {
	// Next returns the matrix, then the right-hand sides if there are any, and then io.EOF.
	Next func() (File, error)
	// Report takes lines for the user.
	Report io.Writer
}

// Run returns a solution that has passed its check. Only rank 0 uses the task,
// and gets a solution or the reason why there is none.
func Run(world *mpi.Comm, task Task) (*mat.Dense, error) {
	room, err := hostmem.Survey(world)
	if err != nil {
		return nil, err
	}
	// Near the limit, garbage must go sooner than the collector would otherwise think.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(room.Here/10*7)))
	return runWithin(world, task, room)
}

func runWithin(world *mpi.Comm, task Task, memory hostmem.Room) (*mat.Dense, error) {
	c := &crew{world: world}
	if world.Rank() != 0 {
		return nil, c.follow()
	}
	s := &session{crew: c, room: room{Room: memory, ranks: world.Size()}, report: task.Report}
	x, err := s.run(task)
	if IsBreakdown(err) {
		return nil, err
	}
	_, dismissal := c.command(order{Step: dismiss}, nil, nil)
	return x, errors.Join(err, dismissal)
}

// IsBreakdown reports whether err means that the job cannot go on, as opposed to
// a verdict on the system.
func IsBreakdown(err error) bool {
	_, is := errors.AsType[*mpi.Error](err)
	return is
}

// A session is rank 0's state.
type session struct {
	*crew
	*system
	room   room
	report io.Writer
	plans  directPlans
	spent  float64 // the modelled seconds of all iterations so far
}

func (s *session) say(label, format string, args ...any) {
	say(s.report, label, fmt.Sprintf(format, args...))
}

func say(report io.Writer, label, text string) { fmt.Fprintf(report, "%-9s %s\n", label, text) }

func (s *session) run(task Task) (*mat.Dense, error) {
	if err := s.load(task); err != nil {
		return nil, err
	}
	start := time.Now()
	if err := s.analyze(); err != nil {
		return nil, err
	}
	x, err := s.tryMethods()
	if err != nil && !IsBreakdown(err) && !errors.Is(err, errRange) {
		x, err = s.tryBalanced(err)
	}
	if err == nil {
		s.say("time", "%.3g s", time.Since(start).Seconds())
	}
	return x, err
}

// tryBalanced tries the methods again if the matrix may only have been badly scaled.
// The verdict of the first try stands unless this one succeeds.
func (s *session) tryBalanced(verdict error) (*mat.Dense, error) {
	v, err := s.balanced()
	if v == nil {
		return nil, cmp.Or(err, verdict)
	}
	s.say("note", "no solution yet; the rows and columns may be in very different units, so they are scaled anew")
	s.plans, s.spent = directPlans{}, 0
	rows, cols := v.greatest()
	if err := s.scale(v, rows, cols); err != nil {
		return nil, err
	}
	x, err := s.tryMethods()
	if err != nil && !IsBreakdown(err) {
		return nil, verdict
	}
	return x, err
}

func (s *session) tryMethods() (*mat.Dense, error) {
	var failures []string
	for m := range s.methods {
		s.say("method", "%s", m.name)
		x, err := s.attempt(m)
		if err == nil || IsBreakdown(err) || errors.Is(err, errSingular) || errors.Is(err, errRange) {
			return x, err
		}
		s.say("", "gave up: %v", err)
		failures = append(failures, fmt.Sprintf("%s gave up: %v", m.short, err))
	}
	return nil, fmt.Errorf("the system may have a solution, but none of these methods finds it:\n  %s", strings.Join(append(failures, s.plans.obstacles...), "\n  "))
}
