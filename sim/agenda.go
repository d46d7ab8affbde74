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
}

type entrant struct {
	at   Time
	leaf int
}

// vacancy is the time of a leaf with no timer. No two are equal, since ties are slow.
func vacancy(leaf int) Time { return units.Never + Time(leaf) }

func newAgenda() agenda {
	var a agenda
	a.grow()
	return a
}

// next returns the time of the earliest timer, or [units.Never] if none is set.
func (a *agenda) next() Time { return a.tree[1].at }

// nextRank returns the rank of the earliest timer.
func (a *agenda) nextRank() rank { return rank(a.orders[a.tree[1].leaf]) & rankGate }

func (a *agenda) set(t *Timer, at Time, r rank) {
	if at >= units.Never {
		t.Stop()
		return
	}
	if t.agenda == nil {
		if len(a.vacant) == 0 {
			a.grow()
		}
		last := len(a.vacant) - 1
		t.agenda, t.leaf, a.vacant = a, a.vacant[last], a.vacant[:last]
		a.timers[t.leaf] = t
	}
	a.sequence++
	t.at, a.orders[t.leaf] = at, uint64(r)|a.sequence
	a.replay(entrant{at, t.leaf})
}

func (a *agenda) remove(t *Timer) {
	t.agenda, a.vacant = nil, append(a.vacant, t.leaf)
	a.replay(entrant{vacancy(t.leaf), t.leaf})
}

// fire runs the earliest timer.
func (a *agenda) fire() {
	t := a.timers[a.tree[1].leaf]
	a.remove(t)
	t.Fire()
}

// replay plays the matches from a changed leaf up to the root.
func (a *agenda) replay(best entrant) {
	tree := a.tree
	for node := uint(len(tree)/2 + best.leaf); node > 1; node /= 2 {
		tree[node] = best
		rival := tree[node^1]
		if rival.at == best.at {
			best.leaf = a.firstOf(node)
		}
		if rival.at < best.at {
			best = rival
		}
	}
	tree[1] = best
}

// firstOf settles a tie between a node and its sibling.
func (a *agenda) firstOf(node uint) (leaf int) {
	x, y := a.tree[node].leaf, a.tree[node^1].leaf
	if a.orders[y] < a.orders[x] {
		return y
	}
	return x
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
