package sim

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An eventRank orders the events of one instant. Arrivals need no events: they come
// between rankChange and rankCancel.
type eventRank uint64

// sequenceBits is the part of a timer's order below its eventRank.
const sequenceBits = 60

const (
	rankLife eventRank = iota << sequenceBits
	rankChange
	rankCancel
	rankGate
)

// An agenda holds the timers that are set, in a tournament tree: each timer has a
// leaf, and each node repeats the earlier of its two children. Unlike in a heap,
// the path of a change is known beforehand, so the processor never has to guess it.
type agenda struct {
	// next is the time of the earliest timer, or [units.Never].
	next Time
	// loose, if not nil, is a timer that has no leaf yet. It often fires before it needs
	// one. Otherwise it takes over the leaf of the next timer to go, which saves a replay.
	loose *Timer

	// tree[1] is the root, and the second half holds the leaves. A node is a time whose
	// lowest bits, those of leafMask, are replaced by the number of its leaf.
	tree     []Time
	leafMask Time
	// timers and their times run beside the leaves. Those listed in vacant hold noTimer.
	timers   []*Timer
	times    []Time
	vacant   []int
	sequence uint64
}

var noTimer = &Timer{at: units.Never}

func newAgenda() agenda {
	a := agenda{next: units.Never}
	a.grow()
	return a
}

// earliest returns the timer that is due at next.
func (a *agenda) earliest() *Timer {
	leaf := a.tree[1] & a.leafMask
	if a.times[leaf] > a.next || a.loose != nil && a.loose.at == a.next && a.loose.before(a.timers[leaf]) {
		return a.loose
	}
	return a.timers[leaf]
}

func (a *agenda) set(t *Timer, at Time, r eventRank) {
	t.Stop()
	if at >= units.Never {
		return
	}
	a.sequence++
	t.agenda, t.at, t.order = a, at, uint64(r)|a.sequence
	a.next = min(a.next, at)
	later := a.loose
	if later == nil || at < later.at {
		a.loose = t
	} else {
		later = t
	}
	if later != nil {
		a.plant(later)
	}
}

// plant gives t a leaf.
func (a *agenda) plant(t *Timer) {
	if len(a.vacant) == 0 {
		a.grow()
	}
	last := len(a.vacant) - 1
	t.leaf, a.vacant = a.vacant[last], a.vacant[:last]
	a.timers[t.leaf], a.times[t.leaf] = t, t.at
	a.replay(t.leaf, t.at)
}

func (a *agenda) remove(t *Timer) {
	switch loose := a.loose; {
	case loose == nil:
		a.vacate(t.leaf)
	case loose != t:
		loose.leaf, a.timers[t.leaf], a.times[t.leaf] = t.leaf, loose, loose.at
		a.replay(t.leaf, loose.at)
	}
	t.agenda, a.loose, a.next = nil, nil, a.times[a.tree[1]&a.leafMask]
}

// vacate gives the leaf a time past all others and unlike any, since ties are slow.
func (a *agenda) vacate(leaf int) {
	a.timers[leaf], a.times[leaf], a.vacant = noTimer, units.Never, append(a.vacant, leaf)
	a.replay(leaf, units.Never+Time(leaf*len(a.timers)))
}

// fire runs the earliest timer.
func (a *agenda) fire() {
	t := a.earliest()
	a.remove(t)
	t.Fire()
}

// replay changes a leaf's time, and plays the matches from there up to the root.
func (a *agenda) replay(leaf int, at Time) {
	tree, mask := a.tree, a.leafMask
	best := at&^mask | Time(leaf)
	for node := uint(len(a.timers) + leaf); node > 1; node /= 2 {
		tree[node] = best
		rival := tree[node^1]
		if rival^best <= mask {
			a.replayClose(node) // a call that came back into this loop would slow every round
			return
		}
		best = min(best, rival)
	}
	tree[1] = best
}

// replayClose goes on from a node whose time differs from its sibling's only in the
// bits that were replaced, if at all.
func (a *agenda) replayClose(node uint) {
	tree, mask := a.tree, a.leafMask
	for ; node > 1; node /= 2 {
		x, y := tree[node], tree[node^1]
		switch {
		case x^y > mask:
			tree[node/2] = min(x, y)
		case a.timers[y&mask].before(a.timers[x&mask]):
			tree[node/2] = y
		default:
			tree[node/2] = x
		}
	}
}

// grow doubles the leaves, all of which are taken.
func (a *agenda) grow() {
	old := a.timers
	size := max(2, 2*len(old))
	a.tree, a.leafMask = slices.Repeat([]Time{units.Never | Time(size-1)}, 2*size), Time(size-1)
	a.timers, a.times = slices.Repeat([]*Timer{noTimer}, size), make([]Time, size)
	for leaf := size - 1; leaf >= 0; leaf-- {
		a.vacate(leaf)
	}
	for _, t := range old {
		a.plant(t)
	}
}
