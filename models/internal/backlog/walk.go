package backlog

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// A Walk is one pass through the waiting jobs, in order.
type Walk struct {
	// Passes counts the walks that have begun.
	Passes uint64
	// Heads lists the first blocked job of each queue, as of the last pass.
	Heads []*Job

	backlog *Backlog
	// live is a heap of the lanes that the pass has not done with, by their cursors.
	live []*Lane
}

// Begin starts a pass at the front of every lane.
func (w *Walk) Begin() {
	w.live = append(w.live[:0], w.backlog.Lanes...)
	w.rewind()
}

// BeginWithThoseThatFit leaves out the lanes for which there is no room.
func (w *Walk) BeginWithThoseThatFit() {
	w.live = w.live[:0]
	for _, c := range w.backlog.classes {
		if w.backlog.Fits(c) {
			w.live = append(w.live, c.lanes...)
		}
	}
	w.rewind()
}

func (w *Walk) rewind() {
	w.Passes, w.Heads = w.Passes+1, w.Heads[:0]
	for _, l := range w.live {
		l.Cursor = l.Jobs.First
	}
	w.Reorder()
}

// Reorder restores the heap after any change to the lanes' cursors or ranks.
func (w *Walk) Reorder() {
	if r := w.backlog.Ranker; r != nil && len(w.live) > 1 {
		r.Rank(w.live)
	}
	for i := len(w.live)/2 - 1; i >= 0; i-- {
		container.Sink(w.live, i, ahead)
	}
}

// Keep moves the cursor of every live lane, and drops those that get none.
func (w *Walk) Keep(cursor func(*Lane) *Item) {
	w.live = slices.DeleteFunc(w.live, func(l *Lane) bool {
		l.Cursor = cursor(l)
		return l.Cursor == nil
	})
	w.Reorder()
}

// Front returns the next job in order that no limit holds, or nil.
func (w *Walk) Front() *Job {
	for len(w.live) > 0 {
		switch l := w.live[0]; {
		case l.Allows(&l.Cursor.Size):
			return l.Cursor.Job
		case l.AllowsAny():
			w.MoveOn(l.Cursor.Find(l.Allows))
		default:
			w.MoveOn(nil)
		}
	}
	return nil
}

// MoveOn sets the cursor of the front lane. With nil the pass has done with that lane.
func (w *Walk) MoveOn(cursor *Item) {
	w.live[0].Cursor = cursor
	if cursor == nil {
		w.live = swapOut(w.live, 0)
	}
	if len(w.live) > 1 {
		if r := w.backlog.Ranker; r != nil && cursor != nil {
			r.Rank(w.live[:1])
		}
		container.Sink(w.live, 0, ahead)
	}
}

func ahead(a, b *Lane) bool {
	if a.Tier != b.Tier {
		return a.Tier > b.Tier
	}
	for i := range a.Rank {
		if a.Rank[i] != b.Rank[i] {
			return a.Rank[i] < b.Rank[i]
		}
	}
	return a.Cursor.before(b.Cursor)
}

// Block notes that the front job cannot start.
func (w *Walk) Block(j *Job) {
	if q := j.Lane.Queue; !w.Blocked(q) {
		q.blockedIn, w.Heads = w.Passes, append(w.Heads, j)
	}
}

// Blocked reports whether a job of the queue has been blocked in this pass.
func (w *Walk) Blocked(q *Queue) bool { return q.blockedIn == w.Passes }
