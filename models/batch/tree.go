package batch

import "github.com/gpuqsim/gpuqsim/sim"

// An item is a job's place in a tree. Items are ordered by key, tie and index.
// Two may be equal: under Slurm a retry can start before its last attempt is released.
type item struct {
	key, tie int64
	index    int
	// extent is the job's own, and least has the least of each part in this item and those below it.
	extent
	least               extent
	left, right, parent *item
	weight              uint64
	entry               *entry
}

// An extent is how long a job runs and, in a blend, how much it needs.
type extent struct {
	length  sim.Time
	amounts [2]int64
}

// lower takes the lesser of each part, and reports whether any changed.
func (e *extent) lower(to *extent) bool {
	if e.length <= to.length && e.amounts[0] <= to.amounts[0] && e.amounts[1] <= to.amounts[1] {
		return false
	}
	e.length, e.amounts[0], e.amounts[1] = min(e.length, to.length), min(e.amounts[0], to.amounts[0]), min(e.amounts[1], to.amounts[1])
	return true
}

func (x *item) before(y *item) bool {
	if x.key != y.key {
		return x.key < y.key
	}
	if x.tie != y.tie {
		return x.tie < y.tie
	}
	return x.index < y.index
}

// A tree is an ordered set of jobs that also finds the next small one. It is a
// treap whose items live in the jobs' entries, so that it allocates nothing;
// adding at the end and taking from the front cost O(1) on average.
type tree struct {
	root, first, last *item
}

func (t *tree) insert(x *item) {
	x.left, x.right, x.parent, x.least = nil, nil, nil, x.extent
	h := uint64(x.index+1) * 0x9e3779b97f4a7c15
	x.weight = (h ^ h>>32) * 0xbf58476d1ce4e5b9
	switch {
	case t.root == nil:
		t.root, t.first, t.last = x, x, x
		return
	case !x.before(t.last):
		x.parent, t.last.right, t.last = t.last, x, x
	default:
		link := &t.root
		for *link != nil {
			if x.parent = *link; x.before(x.parent) {
				link = &x.parent.left
			} else {
				link = &x.parent.right
			}
		}
		if *link = x; x == t.first.left {
			t.first = x
		}
	}
	for up := x.parent; up != nil && up.least.lower(&x.extent); {
		up = up.parent
	}
	for x.parent != nil && x.parent.weight < x.weight {
		t.lift(x)
	}
}

func (t *tree) remove(x *item) {
	if x == t.first {
		t.first = x.next()
	}
	if x == t.last {
		t.last = x.parent
		for down := x.left; down != nil; down = down.right {
			t.last = down
		}
	}
	for x.left != nil && x.right != nil {
		if x.left.weight > x.right.weight {
			t.lift(x.left)
		} else {
			t.lift(x.right)
		}
	}
	child := x.left
	if child == nil {
		child = x.right
	}
	t.replace(x, child)
	for up := x.parent; up != nil && up.measure(); {
		up = up.parent
	}
}

// replace puts with, which may be nil, where old hangs.
func (t *tree) replace(old, with *item) {
	switch up := old.parent; {
	case up == nil:
		t.root = with
	case up.left == old:
		up.left = with
	default:
		up.right = with
	}
	if with != nil {
		with.parent = old.parent
	}
}

// lift rotates x above its parent.
func (t *tree) lift(x *item) {
	up := x.parent
	t.replace(up, x)
	moved := x.left
	if up.left == x {
		moved = x.right
		up.left, x.right = moved, up
	} else {
		up.right, x.left = moved, up
	}
	if up.parent = x; moved != nil {
		moved.parent = up
	}
	x.least = up.least
	up.measure()
}

// measure sets least from the children, and reports whether it changed.
func (x *item) measure() bool {
	was := x.least
	x.least = x.extent
	if x.left != nil {
		x.least.lower(&x.left.least)
	}
	if x.right != nil {
		x.least.lower(&x.right.least)
	}
	return x.least != was
}

func (x *item) next() *item {
	if x.right != nil {
		for x = x.right; x.left != nil; {
			x = x.left
		}
		return x
	}
	for x.parent != nil && x.parent.right == x {
		x = x.parent
	}
	return x.parent
}

// from returns the first item whose key is at least the given one, or nil.
func (t *tree) from(key int64) (found *item) {
	for x := t.root; x != nil; {
		if x.key >= key {
			found, x = x, x.left
		} else {
			x = x.right
		}
	}
	return found
}

// seek returns the first item from x on that is no longer than most, or nil.
func (t *tree) seek(x *item, most sim.Time) *item {
	if t.root.least.length > most {
		return nil
	}
	if x == t.first && x.length > most {
		x = t.root.leftmostWith(most) // spares the climb, which in a long lane is slow
	}
	for x != nil && x.length > most {
		if x.right != nil && x.right.least.length <= most {
			x = x.right.leftmostWith(most)
			continue
		}
		for x.parent != nil && x.parent.right == x {
			x = x.parent
		}
		x = x.parent
	}
	return x
}

// leftmostWith goes left from x while something there is no longer than most.
func (x *item) leftmostWith(most sim.Time) *item {
	for x.left != nil && x.left.least.length <= most {
		x = x.left
	}
	return x
}

// find returns the first item from x on that passes a test, or nil. What fails the
// test must fail it with any part made larger.
func (x *item) find(test func(*extent) bool) *item {
	for ; x != nil; x = x.parent {
		if test(&x.extent) {
			return x
		}
		if found := x.right.findBelow(test); found != nil {
			return found
		}
		for x.parent != nil && x.parent.right == x {
			x = x.parent
		}
	}
	return nil
}

func (x *item) findBelow(test func(*extent) bool) *item {
	if x == nil || !test(&x.least) {
		return nil
	}
	if found := x.left.findBelow(test); found != nil {
		return found
	}
	if test(&x.extent) {
		return x
	}
	return x.right.findBelow(test)
}
