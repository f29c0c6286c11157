package analysis

import (
	"cmp"
	"slices"
	"time"
)

// A Wait is all the waiting of one kind at one site.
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

	waitLedger  map[waitKey]*waitAccount
	waitAccount struct {
		ranks  []int
		delays map[culprit]time.Duration
	}
)

func (a *Analysis) culprit(c cause) culprit {
	return culprit{c.rank, a.Trace.Ranks[c.rank].Calls[c.call].Site}
}

// add charges a rank's wait. Ranks must come in order.
func (l waitLedger) add(key waitKey, rank int32, c culprit, d time.Duration) {
	account := l[key]
	if account == nil {
		account = &waitAccount{delays: map[culprit]time.Duration{}}
		l[key] = account
	}
	if n := len(account.ranks); n == 0 || account.ranks[n-1] != int(rank) {
		account.ranks = append(account.ranks, int(rank))
	}
	account.delays[c] += d
}

func (l waitLedger) summary() (waits []Wait) {
	for key, account := range l {
		w := Wait{Site: key.site, Activity: key.activity, Ranks: account.ranks}
		for c, d := range account.delays {
			w.Time, w.For = w.Time+d, append(w.For, Delay{c.rank, c.site, d})
		}
		slices.SortFunc(w.For, longestFirst)
		waits = append(waits, w)
	}
	slices.SortFunc(waits, func(x, y Wait) int {
		return cmp.Or(cmp.Compare(y.Time, x.Time), cmp.Compare(x.Site, y.Site), cmp.Compare(x.Activity, y.Activity))
	})
	return waits
}

func longestFirst(x, y Delay) int {
	return cmp.Or(cmp.Compare(y.Time, x.Time), cmp.Compare(x.Rank, y.Rank), cmp.Compare(x.Site, y.Site))
}
