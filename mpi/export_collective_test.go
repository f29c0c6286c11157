package mpi

import "github.com/parley-mpi/parley/internal/coll"

// MaxAlgorithms is the highest n that Force needs.
const MaxAlgorithms = coll.MaxAlgorithms

// Force has every collective on c use its n'th algorithm, or if n is 0, choose.
func Force(c *Comm, n int) { c.collective().force = uint8(n) }
