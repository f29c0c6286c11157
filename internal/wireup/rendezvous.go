package wireup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
)

// An invitation tells the other machines where the hub is. It holds nothing
// secret and proves nothing, so it may be handed to anyone.
type invitation struct {
	Addresses []string
	Salt      string // makes the key that admits to the hub a new one
	Check     string // tells a machine with another secret so, which a handshake cannot
}

func (inv invitation) key(secret []byte, job string) connect.Key {
	return connect.DeriveKey(secret, job+inv.Salt)
}

func checkOf(key connect.Key) string {
	check := connect.DeriveKey(key[:], "check")
	return digest(string(check[:]))
}

// A venue is where an invitation can be had.
type venue interface {
	// offer has the invitation there until withdraw is called. It calls refused
	// if a machine says that it has another secret.
	offer(inv invitation, refused func()) (withdraw func(), err error)
	// fetch returns it, and a way to say that this machine has another secret.
	fetch(ctx context.Context) (inv invitation, refuse func(), err error)
}

// refusalWait is how long a start goes on after word that a machine has another
// secret. Anyone who knows the job's name could have sent that.
const refusalWait = 5 * time.Second

// rendezvous connects the server to the hub, which it starts if this machine
// has the chair.
func (s *steward) rendezvous(m *meeting) error {
	secret, err := m.secret.load()
	if err != nil {
		return err
	}
	ctx := s.starting
	var v venue = doors{digest(m.job), m.doors}
	if m.doors == nil {
		if v, err = newNotice(digest(m.job)); err != nil {
			return err
		}
		// Where the home is not shared the wait is in vain, and nothing can tell.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.settings.StartTimeout/4)
		defer cancel()
	}
	began := time.Now()
	var obstacle error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if m.chair == chairHere || m.chair == chairRankZero && (s.server.leader == 0 || slices.Contains(s.server.present(), 0)) {
			return s.hold(m, v, secret)
		}
		if ctx.Err() != nil && obstacle != nil {
			return fmt.Errorf("%s did not hear from rank 0 within %v (%s): %w", hostName(), time.Since(began).Round(time.Second), envStartTimeout, obstacle)
		}
		inv, refuse, err := v.fetch(ctx)
		if key := inv.key(secret, m.job); err == nil && checkOf(key) != inv.Check {
			refuse()
			return errors.New(hostName() + " and the job's first host have different secrets: share the home, or " + secretAdvice)
		} else if err == nil {
			// A notice may be left over from a start that was killed.
			if err = s.callHub(key, inv.Addresses); err == nil || m.doors != nil || errors.Is(err, connect.ErrIncompatible) {
				return err
			}
		}
		if obstacle == nil || ctx.Err() == nil {
			obstacle = err
		}
		time.Sleep(pause)
	}
}

// hold starts the hub, and offers the invitation until the job has started.
func (s *steward) hold(m *meeting, v venue, secret []byte) error {
	inv := invitation{Salt: rand.Text()}
	key := inv.key(secret, m.job)
	hub, addresses, err := s.openHub(key)
	if err != nil {
		return err
	}
	inv.Addresses, inv.Check = addresses, checkOf(key)
	withdraw, err := v.offer(inv, func() {
		if m.secret.isDefault() {
			time.AfterFunc(refusalWait, func() {
				hub.giveUp("did not join the job, and a host has another secret, as when the home is not shared: " + secretAdvice)
			})
		}
	})
	if err != nil {
		return err
	}
	hub.onSettled(withdraw)
	return nil
}
