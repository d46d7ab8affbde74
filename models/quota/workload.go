package quota

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim"
)

type state uint8

const (
	unused   state = iota
	arriving       // created, and on its way to its queue
	unqueued       // it has no queue to wait in, or its LocalQueue is stopped
	queued
	parkedAlone // parked on its own
	starting    // admitted; the write that says so is on its way
	started
	leaving // its task is gone, and its quota is about to be freed
)

// A workload is one stay of a task in the gate, from Enter until its quota is
// freed. The objects are reused.
type workload struct {
	ledger.Holding
	// few backs the Claims of most, which saves a cache miss.
	few [1]ledger.Claim
	// resume is empty unless its last flavor scan was unfinished.
	resume []resumePoint
	stay
	// serial voids the workload's entries in delay queues when it moves on.
	serial uint64
	limit  sim.Timer
}

// stay is the part of a workload that starts from zero. What every attempt reads comes first.
type stay struct {
	// kind and class are nil for a workload that is, or will be, unqueued.
	queue   *queue
	kind    *kind
	failure *failure // that of its kind
	// message was written to its status at written, and events have been sent since.
	message statusMessage
	written sim.Time
	events  int32
	state   state
	unready bool
	// entry is that of its class, or its own.
	entry    *pendingEntry
	ownEntry pendingEntry

	class *class
	// index is its place in its lane or in parkedAlone.
	index int
	task  *sim.Task
	route *route
	history

	// Its last flavor scan was in that cycle, after that many releases in its queue.
	scanCycle, scanReleases int64

	flavor  string
	started sim.Time
	// weightedRequest is what it adds to the usage of its LocalQueue, if that is counted.
	weightedRequest float64
	// eviction matters once it is Leaving, which may be before its start.
	eviction pendingEviction
}

// history is what a Workload keeps when it is evicted and requeued.
type history struct {
	created, requeuedAs sim.Time
	uid                 uint64
	timeouts            int
	// spent is its time admitted in earlier stays.
	spent sim.Time
	// It was last evicted at evictedAt, and so many times in that instant.
	evictedAt sim.Time
	evictions int
	// reservations counts the times that it was given quota.
	reservations int
	// evictedFor is the last workload to preempt it.
	evictedFor preemptor
}

// key gives the queue order: higher priority, then older, then lower UID.
func (w *workload) key() container.Key {
	return container.Key{Major: -int64(w.Priority), Minor: int64(w.Queued), Tie: w.UID}
}

func (g *Gate) newWorkload() *workload {
	if len(g.spare) == 0 {
		batch := make([]workload, 64)
		for i := range batch {
			batch[i].Owner, batch[i].Claims = len(g.workloads), batch[i].few[:0]
			g.workloads, g.spare = append(g.workloads, &batch[i]), append(g.spare, &batch[i])
		}
	}
	w := g.spare[len(g.spare)-1]
	g.spare = g.spare[:len(g.spare)-1]
	w.stay, w.resume, w.Leaving, w.Usage = stay{}, w.resume[:0], false, nil
	return w
}

func (g *Gate) recycle(w *workload) {
	w.state = unused
	w.serial++
	g.spare = append(g.spare, w)
}

// classify finds the class of a waiting workload, and starts charging its wait.
func (g *Gate) classify(w *workload) {
	r := g.route(w.task)
	w.route, w.queue, w.kind, w.class, w.Priority = r, nil, nil, nil, g.priority(w.task, r)
	if r.defect != "" || stopped(r.local.stop) {
		g.port.Hold(w.task, sim.CauseQuota)
		return
	}
	w.queue = r.local.queue
	w.class = g.classOf(w.queue, w.task.Shape, w.Priority)
	w.kind = w.class.kind
	w.failure, w.entry = w.kind.failure, &w.class.entry
	if !g.hashing && !w.queue.usageBased {
		w.entry, w.ownEntry = &w.ownEntry, pendingEntry{}
	}
	g.wait(w)
}

func (g *Gate) arrive(w *workload) {
	if w.class == nil {
		w.state = unqueued
		return
	}
	w.queue.enqueue(w)
	g.noteStatus(w.queue)
	if !w.parked() {
		g.wake(w.queue.tree)
	}
}

// withdraw deletes a workload that was not admitted.
func (g *Gate) withdraw(w *workload) {
	g.reportMisfit(w)
	if w.class != nil {
		w.stopWaiting()
		w.queue.blocked = false
		g.reattribute(w.queue)
		g.wakeIfTrying(w.queue.tree)
		g.unparkSoon(w.queue.tree)
		g.noteStatus(w.queue)
	}
	g.recycle(w)
}

func (g *Gate) admit(h *head) {
	w := h.workload
	w.stopWaiting()
	w.queue.blocked = false
	w.reservations++
	w.state, w.flavor = starting, joinFlavors(h.flavors)
	w.Queue, w.Claims = w.queue.node, append(w.Claims[:0], h.claims...)
	w.requeuedAs, w.Queued, w.Admitted = w.created, w.created, wholeSeconds(g.api.now)
	w.Book()
	g.noteStatus(w.queue)
	if w.queue.usageBased {
		g.countAdmission(w)
	}
	if g.readyTimeout > 0 || g.cfg.PodsReady.Block {
		w.unready = true
		g.unready++
	}
	g.port.Hold(w.task, sim.CauseControlPlane)
	g.starting.send(w, g.api.writeAdmission())
}

func joinFlavors(flavors []string) string {
	if len(flavors) == 1 {
		return flavors[0]
	}
	slices.Sort(flavors)
	return strings.Join(slices.Compact(flavors), "+")
}

func (g *Gate) grant(w *workload) {
	w.state, w.started = started, g.port.Now()
	w.task.SetFlavor(w.flavor)
	g.port.Grant(w.task)
	if w.Leaving {
		g.evictNow(w)
	}
	g.startDeadlines(w)
}

// free gives back the quota of a workload that has left.
func (g *Gate) free(w *workload) {
	w.Release()
	if w.Usage != nil {
		g.countRelease(w)
	}
	t := w.queue.tree
	w.queue.releases++
	g.noteStatus(w.queue)
	g.attributeFreed(t)
	g.recycle(w)
	g.wakeIfTrying(t)
	if g.cfg.Ideal && w.Leaving && t.busy {
		// The requeue timer gives a preemptor a head start on the parked. Without
		// one they would take its room, only to be evicted in turn.
		t.unparksAfterCycle = true
		return
	}
	g.unparkSoon(t)
}
