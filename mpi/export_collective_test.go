package mpi

import "github.com/parley-mpi/parley/internal/coll"

// Force has every collective on c use its n'th algorithm, or if n is 0, choose.
func Force(c *Comm, n int) { c.collective().force = uint8(n) }

// Algorithms returns how many an operation has on c.
func Algorithms(c *Comm, kind coll.Kind) int {
	return (&coll.Schedule{Call: coll.Call{Kind: kind}, Hosts: c.placement(), Cores: c.collective().runner.Cores}).Algorithms()
}

// Crowd has the rank's collectives take it that ranks share cores, or do not.
func Crowd(c *Comm, crowded bool) { c.member.crowded = crowded }

// ByCores reports whether c's collectives go through a leader on each core.
func ByCores(c *Comm) bool { return c.collective().runner.Cores != nil }
