package wireup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// doors are the ports of the chair's machine, at one of which a caller who
// names the job gets its invitation. Others may belong to other jobs.
type doors struct {
	job       string
	addresses []string
}

// A knock is what a caller says.
type knock struct {
	Job     string
	Refusal bool // the caller has another secret
}

const (
	knockTimeout = 5 * time.Second
	maxKnock     = 256
)

func (d doors) offer(inv invitation, refused func()) (withdraw func(), err error) {
	var listener net.Listener
	for _, address := range d.addresses {
		// The name may stand for an address that is not this machine's own, as a service's does.
		_, port, _ := net.SplitHostPort(address)
		if listener, err = listenTCP(":" + port); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot hold the rendezvous: %w; choose another port with %s", hostName(), err, envRendezvous)
	}
	go func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				go d.answer(conn, inv, refused)
			} else if errors.Is(err, net.ErrClosed) {
				return
			} else {
				time.Sleep(100 * time.Millisecond) // for callers to time out, and free descriptors
			}
		}
	}()
	return func() { listener.Close() }, nil
}

func (d doors) answer(conn net.Conn, inv invitation, refused func()) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(knockTimeout)) // fails only if the rest will
	var k knock
	if json.NewDecoder(io.LimitReader(conn, maxKnock)).Decode(&k) != nil || k.Job != d.job {
		return
	}
	if k.Refusal {
		refused()
	}
	_ = json.NewEncoder(conn).Encode(inv) // the caller will try again
}

func (d doors) fetch(ctx context.Context) (invitation, func(), error) {
	var tried []string
	for _, address := range d.addresses {
		inv, err := knockAt(ctx, address, knock{Job: d.job})
		if err == nil {
			return inv, func() { _, _ = knockAt(ctx, address, knock{d.job, true}) }, nil
		}
		tried = append(tried, fmt.Sprintf("%s (%v)", address, err))
	}
	return invitation{}, nil, errors.New("tried " + strings.Join(tried, ", "))
}

func knockAt(ctx context.Context, address string, k knock) (inv invitation, err error) {
	ctx, cancel := context.WithTimeout(ctx, knockTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		return invitation{}, opErr.Err
	} else if err != nil {
		return invitation{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if json.NewEncoder(conn).Encode(k) != nil || json.NewDecoder(io.LimitReader(conn, maxText)).Decode(&inv) != nil || inv.Check == "" {
		return invitation{}, errors.New("something other than this job listens there")
	}
	return inv, nil
}

// A notice is the path of a file in the home that holds the invitation.
type notice string

func newNotice(job string) (notice, error) {
	folder, err := homeFolder()
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, noticeAdvice)
	}
	return notice(filepath.Join(folder, "job-"+job)), nil
}

const noticeAdvice = "without a shared home, set " + envRendezvous + " to rank 0's HOST:PORT, and " + secretAdvice

func (n notice) offer(inv invitation, _ func()) (withdraw func(), err error) {
	text, _ := json.Marshal(inv)
	if err := writePrivateFile(string(n), text, os.Rename); err != nil {
		return nil, fmt.Errorf("%w; %s", err, noticeAdvice)
	}
	return func() { os.Remove(string(n)) }, nil
}

func (n notice) fetch(context.Context) (inv invitation, refuse func(), err error) {
	// Reading the folder makes NFS forget that the file was not there.
	_, _ = os.ReadDir(filepath.Dir(string(n)))
	text, err := readPrivateFile(string(n))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("it has left no word in %s; %s", filepath.Dir(string(n)), noticeAdvice)
	} else if err == nil {
		err = json.Unmarshal(text, &inv)
	}
	return inv, func() {}, err
}
