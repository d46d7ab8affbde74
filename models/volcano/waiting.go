package volcano

import (
	"iter"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A kind is the waiting jobs that the actions treat alike, but for their queue and size.
type kind struct {
	kindKey
	// rows lists those with jobs; while there are any, the kind is at that place among the waiting ones.
	rows    []*row
	byQueue []*row
	at      int
	// hopeful is an action's answer as of a version of the cycle.
	hopeful bool
	version uint64
	// cause is what keeps the family's floor off the nodes, if blocked. Its rows are charged so if settled.
	cause            sim.Cause
	blocked, settled bool
}

type kindKey struct {
	*family
	phase   phase
	overdue bool
	// The rest are zero unless an action evicts.
	nominated     int
	priority      int32
	neverPreempts bool
	// misfit is whether the nodes could never hold the jobs.
	misfit bool
}

// A row is the jobs of one kind in one queue, in order. They share the cause of their wait.
type row struct {
	*kind
	queue *queue
	jobs  backlog.Tree
	clock sim.Clock
	// inKind and inQueue are its places in their lists while it has jobs.
	inKind, inQueue int

	// cursor is the next job for the present action, and failed the sizes that it has found no way for.
	cursor *backlog.Item
	failed []backlog.Size
	// searched is for how many of a job's first pods a node search has run in the cycle searchedIn.
	searched   int
	searchedIn uint64
}

// waiting holds the Pending jobs, and the Inqueue ones that have pods.
type waiting struct {
	byTask *sim.Table[*job]
	kinds  map[kindKey]*kind
	// active lists the kinds with jobs.
	active []*kind
	// evicts is whether priorities and nominations set jobs apart.
	evicts bool
	// gathered is scratch space.
	gathered []*queue
}

func (w *waiting) insert(j *job) {
	key := kindKey{family: j.family, phase: j.phase, overdue: j.overdue, misfit: j.misfit != ""}
	if w.evicts && j.phase == inqueue {
		key.nominated, key.priority, key.neverPreempts = j.nominated, j.priority, j.neverPreempts
	}
	k, q := w.kinds[key], j.queue
	if k == nil {
		k = &kind{kindKey: key}
		w.kinds[key] = k
	}
	if short := q.index + 1 - len(k.byQueue); short > 0 {
		k.byQueue = append(k.byQueue, make([]*row, short)...)
	}
	if k.byQueue[q.index] == nil {
		k.byQueue[q.index] = &row{kind: k, queue: q}
	}
	r := k.byQueue[q.index]
	if r.jobs.First == nil {
		if len(k.rows) == 0 {
			k.at, w.active = len(w.active), append(w.active, k)
		}
		r.inKind, k.rows = len(k.rows), append(k.rows, r)
		r.inQueue, q.rows = len(q.rows), append(q.rows, r)
		k.settled = false
	}
	j.row, j.Size = r, j.size
	r.jobs.Insert(&j.Item)
}

func (w *waiting) remove(j *job) {
	r, k, q := j.row, j.row.kind, j.row.queue
	r.jobs.Remove(&j.Item)
	if j.row = nil; r.jobs.First != nil {
		return
	}
	k.rows[len(k.rows)-1].inKind, q.rows[len(q.rows)-1].inQueue = r.inKind, r.inQueue
	k.rows, q.rows = container.SwapOut(k.rows, r.inKind), container.SwapOut(q.rows, r.inQueue)
	if len(k.rows) == 0 {
		w.active[len(w.active)-1].at = k.at
		w.active = container.SwapOut(w.active, k.at)
	}
}

func (w *waiting) jobAt(x *backlog.Item) *job { return *w.byTask.At(x.Job.Task) }

// gather starts a walk in each queue that has rows of a phase whose kind is hopeful, and returns those queues.
func (w *waiting) gather(p phase, hopeful func(*kind) bool) []*queue {
	for _, q := range w.gathered {
		q.walk.rows = q.walk.rows[:0]
	}
	w.gathered = w.gathered[:0]
	for _, k := range w.active {
		if k.phase != p || !hopeful(k) {
			continue
		}
		for _, r := range k.rows {
			walk := &r.queue.walk
			if len(walk.rows) == 0 {
				w.gathered, walk.waiting, walk.begun = append(w.gathered, r.queue), w, false
			}
			walk.rows = append(walk.rows, r)
		}
	}
	return w.gathered
}

// A walk takes one queue's jobs in order. It passes over those that ask for no less than
// one of their row that has failed, so that its cost does not grow with the backlog.
type walk struct {
	waiting *waiting
	rows    []*row
	// live is a heap of the rows with jobs to come, by their cursors.
	live  []*row
	begun bool
}

// tryEveryJob switches the short cuts off, and has every cycle run, for the tests to compare.
var tryEveryJob bool

func cursorBefore(a, b *row) bool { return a.cursor.Before(b.cursor) }

// resume forgets the failures, and goes on after a job; with nil, from the start.
func (w *walk) resume(after *job) {
	w.live, w.begun = w.live[:0], true
	for _, r := range w.rows {
		if r.cursor, r.failed = r.jobs.First, r.failed[:0]; after != nil {
			r.cursor = r.jobs.After(&after.Item)
		}
		if r.cursor != nil {
			w.live = append(w.live, r)
		}
	}
	for i := len(w.live)/2 - 1; i >= 0; i-- {
		container.Sink(w.live, i, cursorBefore)
	}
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
	if failed && !tryEveryJob {
		r.failed = append(r.failed, r.cursor.Size)
	}
	w.moveTo(r.cursor.Next().Find(r.untried))
}

func (r *row) untried(size *backlog.Size) bool {
	return !slices.ContainsFunc(r.failed, func(f backlog.Size) bool { return f.Amounts[0] <= size.Amounts[0] && f.Amounts[1] <= size.Amounts[1] })
}

func (w *walk) moveTo(cursor *backlog.Item) {
	if w.live[0].cursor = cursor; cursor == nil {
		w.live = container.SwapOut(w.live, 0)
	}
	container.Sink(w.live, 0, cursorBefore)
}
