package wireup

import (
	"fmt"
	"strconv"
)

// terms are what all the processes of a job must agree on.
type terms struct {
	Processes    int32
	RanksPerHost int32 // 0 for all of a machine's
	OneHost      bool  // the transport is shm
	Plaintext    bool
}

func (s Settings) terms(processes int) terms {
	t := terms{int32(processes), int32(s.RanksPerHost), s.Transport == "shm", s.Plaintext}
	if s.Transport == "tcp" || !canShareMemory {
		t.RanksPerHost = 1
	}
	return t
}

// disagreement returns an error that names a setting in which the terms of two
// hellos differ, if there is one.
func disagreement(a, b header) error {
	if a.Rank > b.Rank {
		a, b = b, a
	}
	differ := func(what string, value func(terms) string) error {
		return fmt.Errorf("ranks disagree on %s: rank %d has %s, and rank %d has %s", what, a.Rank, value(a.Terms), b.Rank, value(b.Terms))
	}
	switch {
	case a.Terms == b.Terms:
		return nil
	case a.Terms.Processes != b.Terms.Processes:
		return differ("the job's size", func(t terms) string { return fmt.Sprint(t.Processes) })
	case a.Terms.Plaintext != b.Terms.Plaintext:
		return differ(envPlaintext, func(t terms) string { return strconv.FormatBool(t.Plaintext) })
	case a.Terms.transport() != b.Terms.transport():
		return differ(envTransport, terms.transport)
	default:
		return differ(envRanksPerHost, func(t terms) string { return fmt.Sprint(t.RanksPerHost) })
	}
}

func (t terms) transport() string {
	switch {
	case t.OneHost:
		return "shm"
	case t.RanksPerHost == 1:
		return "tcp"
	}
	return "auto"
}
