package engine

import "time"

const (
	patience = time.Millisecond // how long the driver yields before it parks
	minTurns = 4                // and how often at least, since one turn of a crowd may take that long
)

// rivals is the evidence that other programs compute on this core. Each yield gives
// one of them a whole time slice, while a rank that sleeps gets the core back as soon
// as it is woken. So after two slow yields in a row, the next waits park at once.
type rivals struct {
	slowYield     bool   // the driver's latest was
	framesAtYield uint64 // sent and received by then
	restless      int    // waits that will park at once
}

// restlessWaits is so many that their parking costs about a time slice.
const restlessWaits = 128

func (r *rivals) dismissRivals() { r.slowYield, r.restless = false, 0 }

// losesPatience reports whether the driver should park, after so long and so many yields in vain.
func (e *Engine) losesPatience(w *wait, waited time.Duration, turns int) bool {
	if e.restless > 0 {
		e.restless--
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
	slow := !ownWork && e.Scheduler.Now()-start > patience
	if slow && e.slowYield {
		e.restless = restlessWaits
	}
	e.slowYield, e.framesAtYield = slow, frames
}
