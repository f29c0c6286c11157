package mpi_test

import (
	"fmt"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// benchmark times op, which checks its own answer, on goroutine ranks.
func benchmark(b *testing.B, ranks int, prepare func(c *mpi.Comm) (op func(i int) error)) {
	b.ReportAllocs()
	err := mpi.Run(ranks, func(c *mpi.Comm) error {
		op := prepare(c)
		for i := range b.N {
			if err := op(i); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

func expect(got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("got %d, want %d", got, want)
	}
	return err
}

// BenchmarkEcho times a round trip. On one rank, it is the software's share.
func BenchmarkEcho(b *testing.B) {
	for _, ranks := range []int{1, 2} {
		for _, n := range []int{1, 32, 512, 1 << 17} {
			b.Run(fmt.Sprintf("ranks=%d/bytes=%d", ranks, 8*n), func(b *testing.B) {
				if ranks == 1 && n > 512 {
					b.Skip("a long send to oneself would wait for ever")
				}
				benchmark(b, ranks, func(c *mpi.Comm) func(int) error {
					buf, peer := make([]int, n), ranks-1-c.Rank()
					return func(i int) (err error) {
						if c.Rank() == 0 {
							buf[n-1] = i
							err = mpi.Send(c, buf, peer, 0)
							buf[n-1] = -1
						}
						if err == nil {
							_, err = mpi.Recv(c, buf, peer, 0)
						}
						if err == nil && c.Rank() == 1 {
							err = mpi.Send(c, buf, peer, 0)
						}
						return expect(buf[n-1], i, err)
					}
				})
			})
		}
	}
}

func BenchmarkAllreduceValue(b *testing.B) {
	for _, ranks := range []int{1, 2, 8} {
		b.Run(fmt.Sprintf("ranks=%d", ranks), func(b *testing.B) {
			benchmark(b, ranks, func(c *mpi.Comm) func(int) error {
				return func(i int) error {
					sum, err := mpi.AllreduceValue(c, i, mpi.Sum)
					return expect(sum, i*ranks, err)
				}
			})
		})
	}
}

// BenchmarkStream times one message of a window of nonblocking ones.
func BenchmarkStream(b *testing.B) {
	const window = 64
	for _, ranks := range []int{1, 2} {
		b.Run(fmt.Sprintf("ranks=%d", ranks), func(b *testing.B) {
			benchmark(b, ranks, func(c *mpi.Comm) func(int) error {
				out, in, requests := make([]int, window), make([]int, window), make([]mpi.Request, 0, 2*window)
				return func(i int) error {
					if k := i % window; c.Rank() == ranks-1 {
						requests = append(requests, mpi.Irecv(c, in[k:k+1], 0, 0))
					}
					if k := i % window; c.Rank() == 0 {
						out[k] = i
						requests = append(requests, mpi.Isend(c, out[k:k+1], ranks-1, 0))
					}
					if i%window < window-1 && i < b.N-1 {
						return nil
					}
					err := mpi.Waitall(requests...)
					if requests = requests[:0]; c.Rank() == ranks-1 {
						return expect(in[i%window], i, err)
					}
					return err
				}
			})
		})
	}
}

func BenchmarkIallreduce(b *testing.B) {
	for _, ranks := range []int{1, 2} {
		b.Run(fmt.Sprintf("ranks=%d", ranks), func(b *testing.B) {
			benchmark(b, ranks, func(c *mpi.Comm) func(int) error {
				in, out := []int{0}, []int{0}
				return func(i int) error {
					in[0] = i
					_, err := mpi.Iallreduce(c, in, out, mpi.Sum).Wait()
					return expect(out[0], i*ranks, err)
				}
			})
		})
	}
}
