package wireup

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"time"

	"github.com/parley-mpi/parley/internal/wireup/pmi"
)

// describePMI opens the session with a PMI launcher, which becomes the store.
func describePMI(id *identity, settings Settings) error {
	conn, open, err := dialPMI(*id, settings.StartTimeout)
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(settings.StartTimeout)) // a failure shows at once in what follows
	client, err := open()
	if err == nil && client.Size > MaxJobRanks {
		err = fmt.Errorf("the job has %d ranks, and Parley takes at most %d", client.Size, MaxJobRanks)
	}
	if err != nil {
		conn.Close()
		return err
	}
	id.rank, id.size = client.Rank, client.Size
	m := id.meeting
	// The store's name is unique only to one cluster, or one instance of Flux.
	m.store, m.mapping, m.job = client, client.Mapping(), client.Job+values("SLURM_CLUSTER_NAME", "FLUX_URI")
	err = conn.SetDeadline(time.Time{})
	for _, name := range []string{"PMI_FD", "PMI_RANK", "PMI_SIZE", "PMI_PORT", "PMI_ID"} {
		err = errors.Join(err, os.Unsetenv(name)) // no child can use the session
	}
	return err
}

// dialPMI returns the connection to the launcher, and the way to greet it.
func dialPMI(id identity, timeout time.Duration) (conn net.Conn, open func() (*pmi.Client, error), err error) {
	var fd, process int
	if os.Getenv("PMI_FD") == "" || os.Getenv("PMI_SIZE") == "" {
		if os.Getenv("PMI_ID") == "" {
			return nil, nil, errors.New("PMI_PORT is set, but PMI_ID is not")
		}
		if err := readVariable("PMI_ID", &process, numberFrom(0, math.MaxInt32)); err != nil {
			return nil, nil, err
		}
		if conn, err = net.DialTimeout("tcp", os.Getenv("PMI_PORT"), timeout); err != nil {
			return nil, nil, fmt.Errorf("no launcher answers at PMI_PORT: %w", err)
		}
		return conn, func() (*pmi.Client, error) { return pmi.OpenPort(conn, process) }, nil
	}
	if err := readVariable("PMI_FD", &fd, numberFrom(0, math.MaxInt32)); err != nil {
		return nil, nil, err
	}
	if conn, err = inheritSocket(fd); err != nil {
		return nil, nil, fmt.Errorf("PMI_FD is %d, which is no socket here: does a wrapper close descriptors? (%w)", fd, err)
	}
	return conn, func() (*pmi.Client, error) { return pmi.Open(conn, id.rank, id.size) }, nil
}
