package mpi

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func TestTheRegistryLetsGoOfDroppedCommunicators(t *testing.T) {
	if err := Run(1, func(world *Comm) error {
		m := world.member
		kept, err := world.Dup()
		for i := 0; err == nil && i < 1000; i++ {
			if _, err = world.Dup(); i%100 == 99 {
				runtime.GC()
			}
		}
		if live, held := len(m.leakedComms()), len(m.comms.entries); live > 2*heldStrongly || held > 500 {
			t.Errorf("%d live communicators, in %d entries", live, held)
		}
		for _, c := range []*Comm{world, m.self, kept} {
			for _, channel := range []uint64{0, 1, createGroupChannel, leaderChannel, idupChannel, edgeChannel} {
				if found := m.commByContext(c.context | channel); found == nil || found.communicator != c.communicator {
					t.Errorf("context %#x is not found", c.context|channel)
				}
			}
		}
		if err = errors.Join(err, kept.Free()); m.commByContext(kept.context) != nil {
			t.Error("a freed communicator is found")
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestAStrictRegistryRemembersEveryLeak(t *testing.T) {
	if err := (Options{Strict: true}).Run(1, func(world *Comm) (err error) {
		const leaks = 3 * heldStrongly
		for range leaks {
			d, _ := world.Split(0, 0)
			freed, _ := d.Dup()
			_, _ = d.privateDup()
			err = errors.Join(err, d.SetName("rows"), freed.Free())
		}
		runtime.GC()
		if got := world.member.leakedComms(); len(got) != leaks || !strings.HasPrefix(got[0], `communicator "rows" of size 1, made by Split at `) {
			t.Errorf("leaks: %q", got)
		}
		for c := range world.member.comms.all {
			err = errors.Join(err, c.Free())
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}
