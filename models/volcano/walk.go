package volcano

import (
	"iter"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// A walk takes one queue's jobs in order. Once a job has failed, it skips those of the same row
// that ask for as much or more, so that its cost does not grow with the backlog.
type walk struct {
	waiting *waiting
	rows    []*row
	// live is a heap of the rows with jobs to come, by their cursors.
	live  []*row
	begun bool
}

// tryEveryJob makes the naive twin of the tests: it runs every cycle and takes no short cut.
var tryEveryJob bool

func cursorBefore(a, b *row) bool { return a.cursor.Before(b.cursor) }

// resume forgets the failures, and goes on after a job; with nil, from the start.
func (w *walk) resume(after *job) {
	w.live, w.begun = w.live[:0], true
	for _, r := range w.rows {
		r.cursor, r.failed = r.jobs.First, r.failed[:0]
		if after != nil {
			r.cursor = r.jobs.After(&after.Item)
		}
		if r.cursor != nil {
			w.live = append(w.live, r)
		}
	}
	container.Heapify(w.live, cursorBefore)
}

// jobs yields those that lack room and whose row is still hopeful. The caller moves on with next.
func (w *walk) jobs(hopeful func(*row) bool) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		if !w.begun {
			w.resume(nil)
		}
		for len(w.live) > 0 {
			r := w.live[0]
			switch j := w.waiting.jobAt(r.cursor); {
			case !hopeful(r):
				w.moveTo(nil)
			case j.phase != r.phase || j.waiting == 0:
				w.next(false)
			case !yield(j):
				return
			}
		}
	}
}

func (w *walk) ended() bool { return w.begun && len(w.live) == 0 }

func (w *walk) end() { w.live, w.begun = w.live[:0], true }

// next moves on from the front job. It has failed if trying it changed nothing.
func (w *walk) next(failed bool) {
	r := w.live[0]
	if failed && !tryEveryJob && w.waiting.jobAt(r.cursor).isLikeItsRow() {
		r.failed = append(r.failed, r.cursor.Size)
	}
	w.moveTo(r.cursor.Next().Find(r.untried))
}

// isLikeItsRow is false for a job that may fail where the next of its row would not. It may hold room
// for some pods already, or have nominations for other pods, or for nodes that an unlike pod needs.
func (j *job) isLikeItsRow() bool {
	return j.waiting == j.podCount && (j.nominated == 0 || j.nominated == j.podCount && len(j.sets) == 1)
}

func (r *row) untried(size *backlog.Size) bool {
	return !slices.ContainsFunc(r.failed, func(f backlog.Size) bool { return f.Amounts[0] <= size.Amounts[0] && f.Amounts[1] <= size.Amounts[1] })
}

func (w *walk) moveTo(cursor *backlog.Item) {
	w.live[0].cursor = cursor
	if cursor == nil {
		w.live = container.SwapOut(w.live, 0)
	}
	container.Sink(w.live, 0, cursorBefore)
}
