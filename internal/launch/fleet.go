package launch

import (
	"context"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

// A Fleet runs many jobs at once, each of which fails alone. They share what is
// copied to hosts, and the limit on logins.
type Fleet struct {
	hold   cargo.Hold
	logins chan struct{} // holds a token for each login under way
}

// maxLogins keeps a large job from swamping this machine, or a host that all
// its connections jump through.
const maxLogins = 64

// NewFleet returns a fleet that must be closed.
func NewFleet() *Fleet { return &Fleet{logins: make(chan struct{}, maxLogins)} }

// Run is like the function [Run], but leaves signals alone, and kills the job's
// processes once ctx is done.
func (f *Fleet) Run(ctx context.Context, job Job) error { return f.run(ctx, job, false) }

// Close releases the files that the fleet's jobs have shipped.
func (f *Fleet) Close() { f.hold.Close() }
