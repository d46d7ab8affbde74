package backlog

import "github.com/gpuqsim/gpuqsim/sim"

// An Item is a job's place in a tree. Items are ordered by Key, Tie and Index.
// Two may be equal: under Slurm a retry can start before its last attempt is released.
type Item struct {
	Key, Tie int64
	Index    int
	// Size is the job's own, and least has the least of each part in this item and those below it.
	Size
	least               Size
	left, right, parent *Item
	weight              uint64
	Job                 *Job
}

// A Size is how long a job runs and, in a merged class, how much it needs.
type Size struct {
	Length  sim.Time
	Amounts [2]int64
}

// lower takes the lesser of each part, and reports whether any changed.
func (e *Size) lower(to *Size) bool {
	if e.Length <= to.Length && e.Amounts[0] <= to.Amounts[0] && e.Amounts[1] <= to.Amounts[1] {
		return false
	}
	e.Length, e.Amounts[0], e.Amounts[1] = min(e.Length, to.Length), min(e.Amounts[0], to.Amounts[0]), min(e.Amounts[1], to.Amounts[1])
	return true
}

// Before reports whether x sorts ahead of y.
func (x *Item) Before(y *Item) bool {
	if x.Key != y.Key {
		return x.Key < y.Key
	}
	if x.Tie != y.Tie {
		return x.Tie < y.Tie
	}
	return x.Index < y.Index
}

// A Tree is an ordered set of jobs that also finds the next small one. It is a
// treap whose items live in the jobs' records, so that it allocates nothing;
// adding at the end and taking from the front cost O(1) on average.
type Tree struct {
	root, First, last *Item
}

// Insert adds an item, after those equal to it.
func (t *Tree) Insert(x *Item) {
	x.left, x.right, x.parent, x.least = nil, nil, nil, x.Size
	h := uint64(x.Index+1) * 0x9e3779b97f4a7c15
	x.weight = (h ^ h>>32) * 0xbf58476d1ce4e5b9
	switch {
	case t.root == nil:
		t.root, t.First, t.last = x, x, x
		return
	case !x.Before(t.last):
		x.parent, t.last.right, t.last = t.last, x, x
	default:
		link := &t.root
		for *link != nil {
			x.parent = *link
			if x.Before(x.parent) {
				link = &x.parent.left
			} else {
				link = &x.parent.right
			}
		}
		*link = x
		if x == t.First.left {
			t.First = x
		}
	}
	for up := x.parent; up != nil && up.least.lower(&x.Size); {
		up = up.parent
	}
	for x.parent != nil && x.parent.weight < x.weight {
		t.lift(x)
	}
}

// Remove takes an item out.
func (t *Tree) Remove(x *Item) {
	if x == t.First {
		t.First = x.Next()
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
func (t *Tree) replace(old, with *Item) {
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
func (t *Tree) lift(x *Item) {
	up := x.parent
	t.replace(up, x)
	moved := x.left
	if up.left == x {
		moved = x.right
		up.left, x.right = moved, up
	} else {
		up.right, x.left = moved, up
	}
	up.parent = x
	if moved != nil {
		moved.parent = up
	}
	x.least = up.least
	up.measure()
}

// measure sets least from the children, and reports whether it changed.
func (x *Item) measure() bool {
	was := x.least
	x.least = x.Size
	if x.left != nil {
		x.least.lower(&x.left.least)
	}
	if x.right != nil {
		x.least.lower(&x.right.least)
	}
	return x.least != was
}

// Next returns the item after x, or nil.
func (x *Item) Next() *Item {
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

// After returns the first item that sorts after x, which may be in another tree, or nil.
func (t *Tree) After(x *Item) (found *Item) {
	for y := t.root; y != nil; {
		if x.Before(y) {
			found, y = y, y.left
		} else {
			y = y.right
		}
	}
	return found
}

// NextWithin returns the first item from x on that is no longer than most, or nil.
func (t *Tree) NextWithin(x *Item, most sim.Time) *Item {
	short := func(s *Size) bool { return s.Length <= most }
	if x == t.First || !short(&t.root.least) {
		return t.root.findBelow(short) // spares the climb, which in a long lane is slow
	}
	return x.Find(short)
}

// Find returns the first item from x on that passes a test, or nil. What fails the
// test must fail it with any part made larger.
func (x *Item) Find(test func(*Size) bool) *Item {
	for ; x != nil; x = x.parent {
		if test(&x.Size) {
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

func (x *Item) findBelow(test func(*Size) bool) *Item {
	if x == nil || !test(&x.least) {
		return nil
	}
	if found := x.left.findBelow(test); found != nil {
		return found
	}
	if test(&x.Size) {
		return x
	}
	return x.right.findBelow(test)
}

// From returns the first item whose key is at least the given one, or nil.
func (t *Tree) From(key int64) (found *Item) {
	for x := t.root; x != nil; {
		if x.Key >= key {
			found, x = x, x.left
		} else {
			x = x.right
		}
	}
	return found
}
