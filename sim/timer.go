package sim

import (
	"math/bits"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Timer calls Fire at the time given to [Port.Set]. Setting it allocates
// nothing, so keep timers and reuse them. It must not be copied while set.
type Timer struct {
	Fire func()

	at Time
	// order matches the one event that may fire the timer; 0 is not set.
	order uint64
}

// Stop keeps the timer from firing until it is set again.
func (t *Timer) Stop() { t.order = 0 }

// When returns the time at which the timer will fire, or [units.Never].
func (t *Timer) When() Time {
	if t.order == 0 {
		return units.Never
	}
	return t.at
}

// A rank orders the events of one instant. Arrivals need no events: they come
// between rankChange and rankCancel.
type rank uint64

const (
	rankLife rank = iota << 60
	rankChange
	rankCancel
	rankGate
)

type event struct {
	at Time
	// order is the rank plus a sequence number.
	order uint64
	timer *Timer
}

// precedes returns 1 if a comes before b, and otherwise 0. It subtracts the two as
// 128-bit numbers, because a branch here would be mispredicted half the time.
func (a *event) precedes(b *event) int {
	_, borrow := bits.Sub64(a.order, b.order, 0)
	_, borrow = bits.Sub64(uint64(a.at), uint64(b.at), borrow)
	return int(borrow)
}

func (a *event) stale() bool { return a.timer.order != a.order }

// An agenda is a binary heap of events. Stopping or resetting a timer leaves its
// old event in place, to be dropped when it surfaces. It is written out because
// container/heap allocates for every push.
type agenda struct {
	// front, if it has a timer, comes before all of events. A controller's next
	// step is usually due before any job ends, and so never touches the heap.
	front    event
	events   []event
	sequence uint64
	// sweepAt is the size at which stale events are cleared out.
	sweepAt int
}

func (a *agenda) set(t *Timer, at Time, r rank) {
	if at >= units.Never {
		t.Stop()
		return
	}
	a.sequence++
	t.at, t.order = at, uint64(r)|a.sequence
	if len(a.events) >= a.sweepAt {
		a.sweep()
	}
	ev := event{at: at, order: t.order, timer: t}
	switch {
	case r != rankGate && a.front.timer == nil:
		a.push(ev)
	case a.front.timer == nil && (len(a.events) == 0 || ev.precedes(&a.events[0]) == 1):
		a.front = ev
	case a.front.timer != nil && ev.precedes(&a.front) == 1:
		a.push(a.front)
		a.front = ev
	default:
		a.push(ev)
	}
}

func (a *agenda) sweep() {
	old := a.events
	a.events = a.events[:0]
	for _, ev := range old {
		if !ev.stale() {
			a.push(ev)
		}
	}
	a.sweepAt = 2*len(a.events) + 1024
}

func (a *agenda) push(ev event) {
	a.events = append(a.events, ev)
	a.raise(len(a.events)-1, ev)
}

func (a *agenda) raise(hole int, ev event) {
	h := a.events
	for hole > 0 && ev.precedes(&h[(hole-1)/2]) == 1 {
		h[hole] = h[(hole-1)/2]
		hole = (hole - 1) / 2
	}
	h[hole] = ev
}

// next returns the earliest live event, or nil.
func (a *agenda) next() *event {
	if a.front.timer != nil {
		if !a.front.stale() {
			return &a.front
		}
		a.front.timer = nil
	}
	for len(a.events) > 0 {
		if top := &a.events[0]; !top.stale() {
			return top
		}
		a.pop()
	}
	return nil
}

// mayBeDue is false if no event is due by now. It is cheaper than next.
func (a *agenda) mayBeDue(now Time) bool {
	return a.front.timer != nil || len(a.events) > 0 && a.events[0].at <= now
}

// pop sinks the hole at the root to a leaf and refills it from there, which
// takes half the comparisons of sifting the last event down.
func (a *agenda) pop() {
	n := len(a.events) - 1
	h, last := a.events, a.events[n]
	a.events = h[:n]
	if n == 0 {
		return
	}
	// h[n] still holds last, so every child has a sibling to be compared with.
	hole := 0
	for child := 1; child < n; child = 2*hole + 1 {
		pair := (*[2]event)(h[child:])
		child += pair[1].precedes(&pair[0])
		if child == n {
			break
		}
		h[hole], hole = h[child], child
	}
	a.raise(hole, last)
}

// fire runs the event that next has just returned.
func (a *agenda) fire() {
	timer := a.front.timer
	if a.front.timer = nil; timer == nil {
		timer = a.events[0].timer
		a.pop()
	}
	timer.order = 0
	timer.Fire()
}
