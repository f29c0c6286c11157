package analysis

import (
	"cmp"
	"slices"
	"time"
)

// A Wait is the waiting of one kind at one site.
type Wait struct {
	Site     int32
	Activity Activity
	Time     time.Duration
	Ranks    []int   // that waited
	For      []Delay // the longest first
}

// A Delay is the part of a [Wait] that was for one rank to reach one site.
type Delay struct {
	Rank, Site int32
	Time       time.Duration
}

type (
	waitKey struct {
		site     int32
		activity Activity
	}
	culprit struct{ rank, site int32 }

	// A waitLedger has the waits of one rank or more.
	waitLedger  map[waitKey]*waitAccount
	waitAccount struct {
		ranks  []int
		delays map[culprit]time.Duration
	}
)

// add charges a rank's wait. Ranks must come in order.
func (l waitLedger) add(key waitKey, rank int, c culprit, d time.Duration) {
	account := l[key]
	if account == nil {
		account = &waitAccount{delays: map[culprit]time.Duration{}}
		l[key] = account
	}
	if n := len(account.ranks); n == 0 || account.ranks[n-1] != rank {
		account.ranks = append(account.ranks, rank)
	}
	account.delays[c] += d
}

// summary returns the waits, the longest first.
func (l waitLedger) summary() (waits []Wait) {
	for key, account := range l {
		w := Wait{Site: key.site, Activity: key.activity, Ranks: account.ranks}
		for c, d := range account.delays {
			w.Time, w.For = w.Time+d, append(w.For, Delay{c.rank, c.site, d})
		}
		slices.SortFunc(w.For, func(x, y Delay) int {
			return cmp.Or(cmp.Compare(y.Time, x.Time), cmp.Compare(x.Rank, y.Rank), cmp.Compare(x.Site, y.Site))
		})
		waits = append(waits, w)
	}
	slices.SortFunc(waits, func(x, y Wait) int {
		return cmp.Or(cmp.Compare(y.Time, x.Time), cmp.Compare(x.Site, y.Site), cmp.Compare(x.Activity, y.Activity))
	})
	return waits
}

// WaitsOf returns the waits of one rank, the longest first.
func (a *Analysis) WaitsOf(rank int) []Wait {
	ledger := waitLedger{}
	for s := range a.spells(int32(rank)) {
		a.charge(ledger, rank, s)
	}
	return ledger.summary()
}

func (a *Analysis) charge(l waitLedger, rank int, s spell) {
	if c := s.cause; c.at > 0 {
		l.add(waitKey{s.site, s.activity}, rank, culprit{c.rank, a.Trace.Ranks[c.rank].Calls[c.call].Site}, s.to-s.from)
	}
}
