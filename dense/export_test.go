package dense

import "github.com/parley-mpi/parley/internal/kernel/isa"

// Use forces an instruction set on the matrices that are made after it.
func (g *Grid) Use(set isa.Set) { g.use(set) }
