package wireup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/layout"
)

// traceSite gives a job of the transport site the hub that its trace needs, in the
// leader of rank 0's machine. The other leaders call that over TCP, since the
// library is the ranks' to use. Only a leader has a server. The function that it
// returns is to be called once all ranks have left.
func (j *Job) traceSite(server *Server, leaders []int32, settings Settings) (finish func() error, err error) {
	var (
		hub    *Hub
		answer admission
		words  = make([]uint32, 4096)
		text   = layout.Of(words).Bytes()
	)
	if int(leaders[0]) == j.Rank {
		archive, err := settings.openArchive(0)
		if err != nil {
			return nil, err
		} else if archive == nil {
			return nil, errUntraced
		}
		archive.network, hub = j.Site.Name(), newHub(j.Size, nil)
		server.hub.attach(hub.dialFrom(server, archive))
		if len(server.present()) < j.Size {
			answer.Key = connect.NewKey()
			if answer.Addresses, err = hub.open(answer.Key, settings); err != nil {
				return nil, err
			}
		}
		plain, _ := json.Marshal(answer)
		copy(text, plain)
	}
	if j.Site.Sum(words); server == nil {
		return func() error { return nil }, nil
	}
	if hub == nil {
		var conn net.Conn
		if json.Unmarshal(bytes.TrimRight(text, "\x00"), &answer) != nil {
			return nil, errors.New("the job's first host has too many addresses: set " + envInterface)
		} else if conn, err = dialHub(context.Background(), answer.Key, answer.Addresses, settings); err != nil {
			return nil, err
		}
		server.hub.attach(conn)
	}
	go server.reportEnds()
	return func() error {
		defer server.Close()
		if server.FinishTrace(); hub == nil {
			return nil
		}
		hub.archive.await(hub.departures(), nil)
		return hub.EndTrace()
	}, nil
}
