package engine

import "time"

const (
	patience = time.Millisecond // how long the driver yields before it parks
	minTurns = 4                // and how often at least, since one turn of a crowd may take that long
)

// rivals is the evidence that other programs compute on this core. Each yield gives
// one of them a whole time slice, while a rank that sleeps gets the core back as soon
// as it is woken. So a slow yield raises a suspicion, and after another while that lasts,
// a spell of waits park at once.
//
// The job's own ranks may have been the slow ones, as when they start, and a crowd that
// parks is several times slower than one that yields. So the first spell is short.
type rivals struct {
	suspicious    bool
	lastSign      time.Duration // when a yield was last slow, or a wait restless
	framesAtYield uint64        // sent and received by the driver's latest
	spell         int           // the length of the present or last one
	restless      int           // waits that are left of it
}

const (
	suspicion          = 5 * patience // about a time slice
	minSpell, maxSpell = 8, 2048
)

func (r *rivals) dismissRivals() { r.suspicious, r.spell, r.restless = false, 0, 0 }

// losesPatience reports whether the driver should park, after so long and so many yields in vain.
func (e *Engine) losesPatience(w *wait, waited time.Duration, turns int) bool {
	if e.restless > 0 {
		e.restless, e.lastSign = e.restless-1, e.Scheduler.Now()
		return true
	}
	limit := patience
	if e.bulky(w) { // to park and wake costs a process dozens of switches
		limit *= time.Duration(min(e.Size, 32))
	}
	return waited > limit && turns > minTurns
}

// bulky reports whether a crowded rank waits for a long message. Each turn of its
// crowd may then take a millisecond.
func (e *Engine) bulky(w *wait) bool {
	return e.crowded && len(e.stalled) == 0 && (e.offers+e.accepts > 0 || w.request != nil && w.request.data.Len() > EagerLimit)
}

// noteYield learns from a yield that began at the given time. Around long or many
// messages it is the job's own ranks that take long, which is no sign of a rival.
func (e *Engine) noteYield(w *wait, start time.Duration) {
	const manyFrames = 16
	frames := e.sent + e.received
	ownWork := e.offers+e.accepts+len(e.stalled) > 0 || frames-e.framesAtYield >= manyFrames || e.bulky(w)
	e.framesAtYield = frames
	if start-e.lastSign > suspicion {
		e.dismissRivals()
	}
	now := e.Scheduler.Now()
	if ownWork || now-start <= patience {
		return
	}
	if e.suspicious {
		e.spell = min(max(4*e.spell, minSpell), maxSpell)
		e.restless = e.spell
	}
	e.suspicious, e.lastSign = true, now
}
