package wireup

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/parley-mpi/parley/internal/wireup/placement"
)

func describeDeath(rank int, host string) string {
	return fmt.Sprintf("rank %d on %s died, or exited without finalizing", rank, host)
}

func isSilence(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, syscall.EHOSTUNREACH) || errors.Is(err, syscall.ENETUNREACH)
}

// describeLoss explains why the connection to a machine has failed. If it was
// closed, the machine's kernel is there but its leader is not.
func describeLoss(host string, leader int, ranks []int, err error) string {
	if isSilence(err) {
		return fmt.Sprintf("host %s (%s) has gone silent, seen from %s: it is down, or the link is cut", host, placement.Describe(ranks), hostName())
	}
	return describeDeath(leader, host)
}
