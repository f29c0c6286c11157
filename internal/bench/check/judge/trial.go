package judge

import "slices"

// A Test is one measurement. Its pairs run at once, and its value is their sum.
type Test struct {
	Metric Metric
	Pairs  []Pair
}

func (s Subject) test() Test { return Test{s.Metric, []Pair{s.Pair}} }

func loopback(host int) Test { return Subject{Bandwidth, Pair{host, host}}.test() }

// A Case is a suspicion. Its subject only tells it from the others.
type Case struct {
	Scope Scope
	Subject
}

// A Retest asks for a trial of a case.
type Retest struct {
	Case     Case
	Suspect  Test
	Controls []Test // to be measured right before or after
}

// A Trial is a Retest with its values.
type Trial struct {
	Retest
	Got    float64
	Beside []float64 // for each control
}

// The trials of a case add up to its evidence. Even noise that hides all margins
// loses just every other trial, and must not once let the suspect show its speed.
const (
	loss      = 1
	grossLoss = 2 // by three times the margin
	failure   = 4
	pass      = -2

	convicting = 10
	clearing   = -8
	maxTrials  = 30 // after which the doubt goes to the suspect
)

type outcome int

const (
	pending outcome = iota
	cleared
	convicted
)

// weigh returns how a case stands. Bar returns the score that a trial had to reach.
func weigh(trials []Trial, bar func(Trial) float64) outcome {
	evidence := 0
	for _, t := range trials {
		switch got, bar := t.Suspect.Metric.score(t.Got), bar(t); {
		case got == 0:
			evidence += failure
		case got < bar/3:
			evidence += grossLoss
		case got < bar:
			evidence += loss
		default:
			evidence += pass
		}
		if evidence <= clearing {
			return cleared
		} else if evidence >= convicting {
			return convicted
		}
	}
	if len(trials) >= maxTrials {
		return cleared
	}
	return pending
}

// try weighs a case, and if it is pending asks for the tests that next returns for
// the given turn.
func (h *hearing) try(c Case, bar func(Trial) float64, next func(turn int) (suspect Test, controls []Test)) outcome {
	o := weigh(h.Trials[c], bar)
	if o == pending {
		suspect, controls := next(len(h.Trials[c]))
		h.Retests = append(h.Retests, Retest{c, suspect, controls})
	}
	return o
}

// against returns the bar for trials whose control, if there is one, is a peer.
func against(tolerance float64) func(Trial) float64 {
	return func(t Trial) float64 {
		if len(t.Controls) == 0 {
			return 0
		}
		return tolerance * t.Suspect.Metric.score(t.Beside[0])
	}
}

// showing says in words how a convicted case has done: at its best, and with the
// median of its controls.
func (h *hearing) showing(c Case) string {
	trials, m := h.Trials[c], c.Metric
	var controls []float64
	for _, t := range trials {
		if len(t.Beside) > 0 {
			controls = append(controls, t.Beside[0])
		}
	}
	best := h.bestTrial(c)
	if best.Got == 0 {
		return "fails the " + m.String() + " test: " + h.Failures[Subject{m, best.Suspect.Pairs[0]}]
	}
	return "is " + m.Format(best.Got) + ", against " + m.Format(median(controls)) + " for its peers"
}

func (h *hearing) bestTrial(c Case) Trial {
	best := h.Trials[c][0]
	for _, t := range h.Trials[c] {
		if c.Metric.score(t.Got) > c.Metric.score(best.Got) {
			best = t
		}
	}
	return best
}

// witnesses returns the hosts of a case's first trials, with which it can be repeated.
func (h *hearing) witnesses(c Case) (hosts []int) {
	const enough = 4
	for _, t := range h.Trials[c] {
		for _, test := range append([]Test{t.Suspect}, t.Controls...) {
			hosts = append(hosts, test.Pairs[0].From, test.Pairs[0].To)
		}
		slices.Sort(hosts)
		if hosts = slices.Compact(hosts); len(hosts) >= enough {
			break
		}
	}
	return hosts
}

// rotate returns the element whose turn it is. The stride spreads a few turns
// over a long list.
func rotate[T any](list []T, turn int) T {
	const stride = 1_000_003 // a prime, so that every element comes up
	return list[turn*stride%len(list)]
}
