package quota

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// A pendingEntry stands in a pendingList for one workload, or for a class of them. It has
// the key and the status of the first, and all else that an attempt without a head needs.
type pendingEntry struct {
	// first is nil while the entry is in no list.
	first *workload
	kind  *kind
	gpuNeed
	status pendingStatus
	// parkedIn is the round in which it was last parked.
	parkedIn int64

	container.Key
	// index is its place in the list's heap, if it is there.
	index int
}

func (e *pendingEntry) priority() int32 { return int32(-e.Major) }

// status returns that of a waiting workload, which its entry holds while it is the first.
func (w *workload) status() *pendingStatus {
	if w.entry.first == w {
		return &w.entry.status
	}
	return &w.ownStatus
}

// A pendingList holds a queue's entries in queue order. After each unparking the
// scheduler tries the same entries again, so those that it gets to are kept sorted:
// parking one moves a cursor on, and unparking them all moves it back.
type pendingList struct {
	// front sorts before all of rest. Everything before next is parked, and
	// front[next] is the first entry that is not.
	front []*pendingEntry
	next  int
	// rounds counts the unparkings. reach is about how far next got in the latest rounds.
	rounds int64
	reach  int32
	// mixed is whether any entry after next may be parked.
	mixed bool
	rest  container.Heap[*pendingEntry]
}

// shortFront is a length up to which inserting into the front costs next to nothing.
const shortFront = 64

// empty reports whether there is no entry to try.
func (l *pendingList) empty() bool { return l.next == len(l.front) }

// first returns the entry to try next, in a list that is not empty.
func (l *pendingList) first() *pendingEntry { return l.front[l.next] }

func (l *pendingList) parked(e *pendingEntry) bool { return e.parkedIn > l.rounds }

// add enters e with the key of first.
func (l *pendingList) add(e *pendingEntry, first *workload) {
	e.first, e.status, e.Key, e.index = first, first.ownStatus, first.key(), container.Nowhere
	l.mixed = l.mixed || l.next > 0 || l.parked(e)
	if len(l.rest) > 0 && l.rest[0].Before(&e.Key) {
		l.putInRest(e)
		return
	}
	i := l.search(e)
	l.front = slices.Insert(l.front, i, e)
	switch {
	case i > l.next:
	case l.parked(e):
		l.next++
	default:
		l.next = i
	}
	for last := len(l.front) - 1; last > shortFront+2*max(l.next, int(l.reach)); last-- {
		l.putInRest(l.front[last])
		l.front = l.front[:last]
	}
}

func (l *pendingList) putInRest(e *pendingEntry) { l.rest.Push(e, e.Key, &e.index) }

func (l *pendingList) remove(e *pendingEntry) {
	e.first.ownStatus = e.status
	e.first = nil
	if e.index != container.Nowhere {
		l.rest.Remove(e.index)
		return
	}
	i := l.search(e)
	l.front = slices.Delete(l.front, i, i+1)
	if i < l.next {
		l.next--
	}
	l.skipParked()
}

// search returns the index that e has, or would have, in the front.
func (l *pendingList) search(e *pendingEntry) int {
	return sort.Search(len(l.front), func(i int) bool { return !l.front[i].Before(&e.Key) })
}

// park sets e aside for this round, even if it is removed and added again.
func (l *pendingList) park(e *pendingEntry) {
	if !l.empty() && l.first() == e {
		l.parkFirst(e)
		return
	}
	e.parkedIn, l.mixed = l.rounds+1, true
}

// parkFirst is park for an e that is known to be the first.
func (l *pendingList) parkFirst(e *pendingEntry) {
	e.parkedIn = l.rounds + 1
	l.next++
	if l.mixed || len(l.rest) > 0 && l.next == len(l.front) {
		l.skipParked()
	}
}

func (l *pendingList) skipParked() {
	for ; l.next < len(l.front) || len(l.rest) > 0; l.next++ {
		if l.next == len(l.front) {
			l.front = append(l.front, l.rest.Pop())
		}
		if !l.parked(l.front[l.next]) {
			return
		}
	}
}

// unpark begins a new round, in which nothing is parked.
func (l *pendingList) unpark() {
	l.rounds++
	l.reach, l.next, l.mixed = max(int32(l.next), l.reach-l.reach/32), 0, false
}

// unparked yields the entries that may be tried, in no particular order.
func (l *pendingList) unparked(yield func(*pendingEntry) bool) {
	for _, e := range l.front[l.next:] {
		if !l.parked(e) && !yield(e) {
			return
		}
	}
	for _, e := range l.rest {
		if !l.parked(e.Value) && !yield(e.Value) {
			return
		}
	}
}
