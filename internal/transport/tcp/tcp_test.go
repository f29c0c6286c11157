package tcp_test

import (
	"testing"

	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/tcp/tcptest"
	"github.com/parley-mpi/parley/internal/transport/transporttest"
)

func factory(each int, plaintext bool) transporttest.Factory {
	return func(t *testing.T, ranks int) []transport.Transport {
		ranks = min(ranks, 20) // each pair costs a handshake
		job, err := tcptest.Job(tcptest.Hosts(ranks, each), plaintext)
		if err != nil {
			t.Fatal(err)
		}
		for rank, link := range job {
			link.Network().Start(transport.Owner{
				Wake:  func() { link.Wake(rank) },
				Fail:  func(err error) { t.Error(err) },
				Place: func(*transport.Frame) []byte { return nil },
			})
			t.Cleanup(link.Network().Close)
		}
		return job
	}
}

func TestPlaintext(t *testing.T) { transporttest.RunBriefly(t, factory(1, true)) }
func TestEncrypted(t *testing.T) { transporttest.RunBriefly(t, factory(1, false)) }
func TestMixed(t *testing.T)     { transporttest.RunBriefly(t, factory(-2, true)) }
