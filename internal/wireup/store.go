package wireup

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/wireup/placement"
)

// A store is where a launcher lets the ranks of a job leave values for each
// other. Only they can write to it, but others may read it: Hydra logs it, and
// sends it unencrypted.
//
// An allgather is enough to make one, by exchanging at each Barrier what has
// been put since the last.
type store interface {
	Put(key string, value []byte) error
	Barrier() error
	// Get returns what a rank put before the last Barrier.
	Get(key string) ([]byte, error)
	// Close and Abort end its use, and Abort also the job. Either may be called
	// while a Barrier waits.
	Close()
	Abort(status int)
}

// An application is what a machine leaves in the store, under its lowest rank.
type application struct {
	Ranks     []int
	PublicKey []byte
}

// An admission is the answer to one, sealed with its key.
type admission struct {
	Key       connect.Key
	Addresses []string // of the hub
}

// meetThrough takes a rank that its server has admitted through the three
// barriers at which the leaders find each other. Only a leader has a steward.
// The store gets two values for each machine, and none if there is just one.
func meetThrough(store store, s *steward) error {
	steps := []func() error{nil, nil, nil}
	if s != nil {
		v := &visit{steward: s, store: store}
		steps = []func() error{v.apply, v.admit, v.enter}
	}
	for _, step := range steps {
		if err := store.Barrier(); err != nil {
			return err
		}
		if step != nil {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A visit is a leader's way through the store.
type visit struct {
	*steward
	store   store
	ranks   []int // of this machine
	private hpke.PrivateKey
}

func kem() hpke.KEM { return hpke.DHKEM(ecdh.X25519()) }

// apply follows the barrier that shows every rank to have reached its server.
func (v *visit) apply() (err error) {
	if v.ranks = v.server.present(); v.ranks[0] == 0 {
		return nil
	}
	if v.private, err = kem().GenerateKey(); err != nil {
		return err
	}
	text, _ := json.Marshal(application{v.ranks, v.private.PublicKey().Bytes()})
	return v.store.Put(fmt.Sprint("parley-host-", v.ranks[0]), text)
}

// admit has rank 0's machine start the hub, and answer the others.
func (v *visit) admit() error {
	size := v.server.job.size
	if len(v.ranks) == size {
		v.startHub()
	}
	if len(v.ranks) == size || v.ranks[0] != 0 {
		return nil
	}
	answer := admission{Key: connect.NewKey()}
	var err error
	if _, answer.Addresses, err = v.openHub(answer.Key); err != nil {
		return err
	}
	plain, _ := json.Marshal(answer)
	known := make(map[int]bool)
	for _, rank := range v.ranks {
		known[rank] = true
	}
	for lowest := range size {
		if known[lowest] {
			continue
		}
		ranks, err := v.answer(lowest, plain)
		if err != nil {
			return err
		}
		for _, rank := range ranks {
			known[rank] = true
		}
	}
	return nil
}

// answer admits the machine whose lowest rank is given, and returns its ranks.
func (v *visit) answer(lowest int, plain []byte) ([]int, error) {
	text, err := v.store.Get(fmt.Sprint("parley-host-", lowest))
	if err != nil {
		return nil, err
	}
	var a application
	if err := json.Unmarshal(text, &a); err != nil {
		return nil, err
	}
	public, err := kem().NewPublicKey(a.PublicKey)
	if err != nil {
		return nil, err
	}
	sealed, err := hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, plain)
	if err != nil {
		return nil, err
	}
	return a.Ranks, v.store.Put(fmt.Sprint("parley-admission-", lowest), sealed)
}

// enter has each of the other machines call the hub.
func (v *visit) enter() error {
	if v.ranks[0] == 0 {
		return nil
	}
	sealed, err := v.store.Get(fmt.Sprint("parley-admission-", v.ranks[0]))
	if err != nil {
		return err
	}
	var answer admission
	plain, err := hpke.Open(v.private, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, sealed)
	if err != nil || json.Unmarshal(plain, &answer) != nil {
		return errors.New("the job's key has been damaged in the launcher's store")
	}
	return v.callHub(answer.Key, answer.Addresses)
}

// giveUpOnStore ends a start that is stuck at a barrier, which does not say for
// whom it waits. A machine that lacks ranks which the launcher has placed on it
// can name them, so the others give it time to.
func (s *steward) giveUpOnStore() {
	present, size := s.server.present(), s.server.job.size
	absent := func(rank int) bool { _, found := slices.BinarySearch(present, rank); return !found }
	if machines, err := placement.Parse(s.server.job.meeting.mapping, size); err == nil {
		missing := placement.Select(size, func(rank int) bool { return absent(rank) && machines[rank] == machines[s.server.leader] })
		if missing != nil {
			s.failAlone(placement.Describe(missing) + " " + s.lateness())
			return
		}
	}
	patience := 2 * time.Second
	if absent(0) {
		patience *= 2 // so that one machine speaks for all
	}
	select {
	case <-s.server.welcomed:
	case <-time.After(patience):
		suspects := placement.Select(size, absent)
		if len(suspects) == 1 {
			s.failAlone(placement.Describe(suspects) + " " + s.lateness())
		} else if suspects != nil {
			s.failAlone("some of " + placement.Describe(suspects) + " " + s.lateness())
		} else {
			s.failAlone(fmt.Sprintf("the launcher did not end its barrier within %v", s.settings.StartTimeout))
		}
	}
}
