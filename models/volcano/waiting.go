package volcano

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A kind is the waiting jobs that differ only in their queue, CPU and memory.
type kind struct {
	kindKey
	// rows lists those that have jobs. While there are any, at is the kind's index in waiting.active.
	rows    []*row
	byQueue []*row
	at      int
	// hopeful caches, for one version of the cycle, whether the present action should try its jobs.
	hopeful bool
	version uint64
	// If blocked, cause keeps even the family's floor off the nodes. settled says that the rows' clocks know it.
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

	// cursor is the next job for the present action, and failed the sizes that have found no room.
	cursor *backlog.Item
	failed []backlog.Size
	// searched counts a job's first pods that have had a node search in the cycle searchedIn.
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
	j.row = nil
	if r.jobs.First != nil {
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
