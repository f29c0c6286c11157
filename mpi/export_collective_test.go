package mpi

// Force has every collective on c use its n'th algorithm, or if n is 0, choose.
func Force(c *Comm, n int) { c.collective().force = uint8(n) }
