package mpi_test

import (
	"fmt"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// BenchmarkCollective times calls on 8 bytes. On one rank, it is the software's share.
func BenchmarkCollective(b *testing.B) {
	for _, test := range []struct {
		name string
		call func(c *mpi.Comm, send, recv []int) (want int, err error)
	}{
		{"Barrier", func(c *mpi.Comm, _, _ []int) (int, error) { return 0, c.Barrier() }},
		{"Bcast", func(c *mpi.Comm, send, recv []int) (int, error) {
			root := send[0] % c.Size()
			if c.Rank() == root {
				recv[0] = send[0]
			}
			return send[0], mpi.Bcast(c, recv, root)
		}},
		{"Allreduce", func(c *mpi.Comm, send, recv []int) (int, error) {
			return send[0] * c.Size(), mpi.Allreduce(c, send, recv, mpi.Sum)
		}},
		{"Alltoallv", func(c *mpi.Comm, send, recv []int) (int, error) {
			ones, zeros := []int{1, 1}[:c.Size()], []int{0, 0}[:c.Size()]
			return send[0], mpi.Alltoallv(c, send, ones, zeros, recv[:2], ones, nil)
		}},
		{"Iallreduce", func(c *mpi.Comm, send, recv []int) (int, error) {
			return send[0] * c.Size(), mpi.Waitall(mpi.Iallreduce(c, send, recv, mpi.Sum))
		}},
	} {
		for _, ranks := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/ranks=%d", test.name, ranks), func(b *testing.B) {
				benchmark(b, ranks, func(c *mpi.Comm) func(int) error {
					send, recv := make([]int, 1, 32), make([]int, 1, 32) // a cache line apart
					return func(i int) error {
						send[0] = i
						want, err := test.call(c, send, recv)
						return expect(recv[0], want, err)
					}
				})
			})
		}
	}
}
