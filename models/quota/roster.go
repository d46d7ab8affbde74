package quota

import "github.com/gpuqsim/gpuqsim/models/internal/shift"

// A ticket is a place in a roster. It stands for one workload, or for a class of
// them and then has the rank of the first.
type ticket struct {
	rank
	// first is nil while the ticket is in no roster.
	first *workload
	// parkedIn is the round in which it was last parked.
	parkedIn int64
	// place is its index in the roster's heap, if it is there.
	place int
}

// A roster holds a queue's tickets in order of rank. Every wake-up has the scheduler
// go through the same tickets again, so those that it gets to are kept sorted:
// parking one moves a cursor on, and waking them all moves it back.
type roster struct {
	// front ranks before all of rest. Everything before next is parked, and
	// front[next] is the first ticket that is not.
	front []*ticket
	next  int
	rest  heap[*ticket]
	// wakes counts the rounds that are over; reach is about how far the latest ones got.
	wakes int64
	reach int
}

// shortFront is a length up to which inserting into the front costs next to nothing.
const shortFront = 64

// empty reports whether there is no ticket to try.
func (r *roster) empty() bool { return r.next == len(r.front) }

// first returns the workload to try next, in a roster that is not empty.
func (r *roster) first() *workload { return r.front[r.next].first }

func (r *roster) parked(t *ticket) bool { return t.parkedIn > r.wakes }

// add enters t with the rank of first.
func (r *roster) add(t *ticket, first *workload) {
	t.first, t.rank, t.place = first, first.rank(), nowhere
	if len(r.rest) > 0 && r.rest[0].before(&t.rank) {
		r.putInRest(t)
		return
	}
	i := r.search(t)
	r.front = shift.Insert(r.front, i, t)
	switch {
	case i > r.next:
	case r.parked(t):
		r.next++
	default:
		r.next = i
	}
	for last := len(r.front) - 1; last > shortFront+2*max(r.next, r.reach); last-- {
		r.putInRest(r.front[last])
		r.front = r.front[:last]
	}
}

func (r *roster) putInRest(t *ticket) { r.rest.push(t, t.rank, &t.place) }

func (r *roster) remove(t *ticket) {
	t.first = nil
	if t.place != nowhere {
		r.rest.remove(t.place)
		return
	}
	i := r.search(t)
	r.front = shift.Delete(r.front, i)
	if i < r.next {
		r.next--
	}
	r.skipParked()
}

// search returns the index that t has, or would have, in the front.
func (r *roster) search(t *ticket) int {
	low, high := 0, len(r.front)
	for low < high {
		if middle := (low + high) / 2; r.front[middle].before(&t.rank) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// park sets t aside for this round, even if it is removed and added again.
func (r *roster) park(t *ticket) {
	t.parkedIn = r.wakes + 1
	r.skipParked()
}

func (r *roster) skipParked() {
	for ; r.next < len(r.front) || len(r.rest) > 0; r.next++ {
		if r.next == len(r.front) {
			r.extend()
		}
		if !r.parked(r.front[r.next]) {
			return
		}
	}
}

// extend moves the first ticket of the rest to the front.
func (r *roster) extend() {
	r.front = append(r.front, r.rest[0].value)
	r.rest.remove(0)
}

// wake begins a new round, in which nothing is parked.
func (r *roster) wake() {
	r.wakes++
	r.reach, r.next = max(r.next, r.reach-r.reach/32), 0
}

// unparked yields the tickets that may be tried, in no particular order.
func (r *roster) unparked(yield func(*ticket) bool) {
	for _, t := range r.front[r.next:] {
		if !r.parked(t) && !yield(t) {
			return
		}
	}
	for _, e := range r.rest {
		if !r.parked(e.value) && !yield(e.value) {
			return
		}
	}
}
