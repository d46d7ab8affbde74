package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// A rank orders the events of one instant. Arrivals need no events: they come
// between rankChange and rankCancel.
type rank uint64

const (
	rankLife rank = iota << 60
	rankChange
	rankCancel
	rankGate
)

// An agenda holds the timers that are set, in a tournament tree: each timer has a
// leaf, and each node repeats the earlier of its two children. Unlike in a heap,
// the path of a change is known beforehand, so the processor never has to guess it.
type agenda struct {
	// tree[1] is the root, and the second half holds the leaves.
	tree []entrant
	// timers and orders run beside the leaves. An order is a rank plus a sequence number.
	timers   []*Timer
	orders   []uint64
	vacant   []int
	sequence uint64

	// front, if not nil, is due before all of the tree. A controller's next step
	// usually is, and so never enters it.
	front      *Timer
	frontOrder uint64
	// next is the time of the earliest timer, and [units.Never] or more if none is set.
	next Time
}

type entrant struct {
	at   Time
	leaf int
}

// vacancy is the time of a leaf with no timer. No two are equal, since ties are slow.
func vacancy(leaf int) Time { return units.Never + Time(leaf) }

func newAgenda() agenda {
	a := agenda{next: units.Never}
	a.grow()
	return a
}

// nextRank returns the rank of the earliest timer.
func (a *agenda) nextRank() rank {
	if a.front != nil {
		return rankGate
	}
	return rank(a.orders[a.tree[1].leaf]) & rankGate
}

func (a *agenda) set(t *Timer, at Time, r rank) {
	if t.Stop(); at >= units.Never {
		return
	}
	if a.front != nil && at <= a.next {
		a.plant(a.front, a.frontOrder)
		a.front = nil
	}
	a.sequence++
	t.agenda, t.at = a, at
	if order := uint64(r) | a.sequence; r == rankGate && at < a.next {
		a.front, a.frontOrder = t, order
	} else {
		a.plant(t, order)
	}
	a.next = min(a.next, at)
}

// plant gives t a leaf.
func (a *agenda) plant(t *Timer, order uint64) {
	if len(a.vacant) == 0 {
		a.grow()
	}
	last := len(a.vacant) - 1
	t.leaf, a.vacant = a.vacant[last], a.vacant[:last]
	a.timers[t.leaf], a.orders[t.leaf] = t, order
	a.replay(entrant{t.at, t.leaf})
}

func (a *agenda) remove(t *Timer) {
	if t.agenda = nil; t == a.front {
		a.front = nil
	} else {
		a.vacant = append(a.vacant, t.leaf)
		a.replay(entrant{vacancy(t.leaf), t.leaf})
	}
	if a.front == nil {
		a.next = a.tree[1].at
	}
}

// fire runs the earliest timer.
func (a *agenda) fire() {
	t := a.front
	if t == nil {
		t = a.timers[a.tree[1].leaf]
	}
	a.remove(t)
	t.Fire()
}

// replay plays the matches from a changed leaf up to the root.
func (a *agenda) replay(best entrant) {
	tree := a.tree
	for node := uint(len(tree)/2 + best.leaf); node > 1; node /= 2 {
		tree[node] = best
		rival := tree[node^1]
		if rival.at == best.at && a.orders[rival.leaf] < a.orders[tree[node].leaf] {
			best.leaf = rival.leaf
		}
		if rival.at < best.at {
			best = rival
		}
	}
	tree[1] = best
}

// grow doubles the leaves.
func (a *agenda) grow() {
	old := a.tree[len(a.timers):]
	size := max(2, 2*len(old))
	a.timers = append(a.timers, make([]*Timer, size-len(old))...)
	a.orders = append(a.orders, make([]uint64, size-len(old))...)
	a.tree = make([]entrant, 2*size)
	copy(a.tree[size:], old)
	for leaf := size - 1; leaf >= len(old); leaf-- {
		a.tree[size+leaf], a.vacant = entrant{vacancy(leaf), leaf}, append(a.vacant, leaf)
	}
	for node := size - 1; node > 0; node-- {
		left, right := a.tree[2*node], a.tree[2*node+1]
		if a.tree[node] = left; right.at < left.at || right.at == left.at && a.orders[right.leaf] < a.orders[left.leaf] {
			a.tree[node] = right
		}
	}
}
