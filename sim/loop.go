package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

const (
	// A run may be in a loop after this many evictions, and evictionsPerJob more for
	// each live job, with no arrival, end or checkpoint among them.
	loopEvictions, evictionsPerJob = 10_000, 10
	// Once a run has had this many in all, a loop stops it even if something is due that might end the loop.
	maxEvictions = 2_000_000
)

// inEvictionLoop reports whether jobs are evicted over and over with no end in sight.
func (e *engine) inEvictionLoop() bool {
	if e.futileEvictions-e.excusedEvictions <= loopEvictions+evictionsPerJob*e.live {
		return false
	}
	since := e.result.Evictions[len(e.result.Evictions)-loopEvictions/2].At
	if len(e.result.Evictions) > maxEvictions || since == e.now || !e.changeIsDue(since) {
		return true
	}
	e.excusedEvictions = e.futileEvictions
	return false
}

// changeIsDue reports whether something will happen whatever the evictions since a time do:
// an arrival, a change, a cancel, or the end of a job that has run through them all.
func (e *engine) changeIsDue(since Time) bool {
	if e.nextSubmit <= e.lastInstant || e.lastActive > e.now {
		return true
	}
	for slot := range len(e.tasks) * tableChunk {
		t := &e.tasks[slot/tableChunk][slot%tableChunk]
		undisturbed := t.phase == running && t.start.At <= since && t.life.When() != units.Never && !t.Evicting()
		if undisturbed || t.phase != unused && t.cancel.When() != units.Never {
			return true
		}
	}
	return false
}
