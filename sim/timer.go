package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// A Timer calls Fire at the time given to [Port.Set]. Setting it allocates
// nothing, so keep timers and reuse them. It must not be copied or overwritten while set.
type Timer struct {
	Fire func()

	at Time
	// order is its eventRank plus a sequence number.
	order uint64
	// agenda is nil unless the timer is set; then leaf is its place there.
	agenda *agenda
	leaf   int
}

// Stop keeps the timer from firing until it is set again.
func (t *Timer) Stop() {
	if t.agenda != nil {
		t.agenda.remove(t)
	}
}

// When returns the time at which the timer will fire, or [units.Never].
func (t *Timer) When() Time {
	if t.agenda == nil {
		return units.Never
	}
	return t.at
}

func (t *Timer) before(other *Timer) bool {
	return t.at < other.at || t.at == other.at && t.order < other.order
}

func (t *Timer) eventRank() eventRank { return eventRank(t.order >> sequenceBits << sequenceBits) }
