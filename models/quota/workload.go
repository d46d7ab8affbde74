package quota

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
)

type state uint8

const (
	unused   state = iota
	arriving       // created, and on its way to its queue
	unqueued       // it has no queue to wait in, or its LocalQueue is stopped
	queued
	parkedAlone // parked on its own
	reserved    // it has quota, and waits for admission checks or for nodes
	starting    // admitted; the write that says so is on its way
	started
	leaving // its task is gone, and its quota is about to be freed
)

// A workload is one stay of a task in the gate, from Enter until its quota is
// freed. The objects are reused.
type workload struct {
	stay
	ledger.Holding
	// few backs the Claims of most workloads, which saves a cache miss.
	few [3]ledger.Claim
	// resume is empty unless its last flavor scan was unfinished.
	resume []resumePoint
	// serial goes up when the workload moves on, which voids its timers and its entries in delay queues.
	serial uint64
	limit  sim.Timer
}

// stay is the part of a workload that starts from zero.
type stay struct {
	// queue, kind, class and entry are nil for a workload that is, or will be, unqueued.
	queue *queue
	kind  *kind
	// entry is that of its class, or its own.
	entry *pendingEntry
	// ownStatus is out of date while its entry holds the status.
	ownStatus pendingStatus
	state     state
	unready   bool

	class *class
	// index is its place in its lane or in parkedAlone.
	index int
	task  *sim.Task
	route *route
	history

	// scanCycle is the cycle of its last flavor scan, and scanReleases the releases of its queue by then.
	scanCycle, scanReleases int64

	// Once it has quota, shape is what it was given that for, which may be less than it asked.
	shape     *sim.Shape
	placement *topology.Placement
	// deferred is what is still to be placed once its checks are ready.
	deferred []*topology.Request
	// strands is the tree for whose topology alone that waits, if any.
	strands *topology.Tree
	// unhealthy is a node of its placement that has failed.
	unhealthy *fleet.Node
	checkState

	flavor  string
	started sim.Time
	// weightedRequest is what it adds to the usage of its LocalQueue, if that is counted.
	weightedRequest float64
	// eviction is set once it is Leaving, which may be before its start.
	eviction pendingEviction
}

// history is what a Workload keeps when it is evicted and requeued.
type history struct {
	created, requeuedAs sim.Time
	uid                 uint64
	timeouts            int
	// spent is its time admitted in earlier stays.
	spent sim.Time
	// evictedAt is its last eviction, and evictions counts those of that instant.
	evictedAt sim.Time
	evictions int
	// reservations counts the times that it was given quota.
	reservations int
	// evictedFor is the last workload to preempt it.
	evictedFor preemptor
	// preferred is whether its last placement preferred one domain, and met whether it got that.
	preferred, met bool
	checkHistory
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

// after calls do after a delay, unless w has left the gate or lost its quota by then.
func (g *Gate) after(w *workload, delay sim.Time, do func()) {
	serial := w.serial
	g.port.Set(&sim.Timer{Fire: func() {
		if w.serial == serial {
			do()
		}
	}}, g.port.Now()+delay)
}

// classify finds the class of a waiting workload, and starts charging its wait.
func (g *Gate) classify(w *workload) {
	r := g.route(w.task)
	w.route, w.Priority = r, g.priority(w.task, r)
	w.queue, w.kind, w.class, w.entry = nil, nil, nil, nil
	if r.defect != "" || stopped(r.local.stop) {
		g.port.Hold(w.task, sim.CauseQuota)
		return
	}
	w.queue = r.local.queue
	w.class = g.classOf(w)
	w.kind, w.entry = w.class.entry.kind, &w.class.entry
	if !g.hashing && !w.queue.usageBased {
		w.entry = new(g.newEntry(w.kind))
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
		g.wake(w.queue.tree.scope)
	}
}

// withdraw deletes a workload that was not admitted.
func (g *Gate) withdraw(w *workload) {
	g.reportMisfit(w)
	if w.class != nil {
		g.stopWaiting(w)
		g.setBlocked(w.queue, false)
		g.wakeIfTrying(w.queue.tree.scope)
		g.unparkSoon(w.queue.tree)
		g.noteStatus(w.queue)
	}
	g.recycle(w)
}

func (g *Gate) admit(h *head) {
	w := h.workload
	g.stopWaiting(w)
	g.setBlocked(w.queue, false)
	w.reservations++
	if h.asked.oneFlavor {
		h.flavors = append(h.flavors[:0], h.asked.sole.options[0].flavor)
	}
	w.state, w.flavor, w.shape, w.deferred = reserved, joinFlavors(h.flavors), h.asked.shape, slices.Clone(h.deferred)
	w.Queue, w.Claims = w.queue.node, append(w.Claims[:0], h.claims...)
	w.requeuedAs, w.Queued, w.Admitted = w.created, w.created, wholeSeconds(g.api.now)
	w.Book()
	g.noteStatus(w.queue)
	if w.queue.usageBased {
		g.countAdmission(w)
	}
	if h.plan != nil {
		g.placer.occupy(w, h.plan)
	}
	written := g.api.writeAdmission()
	if len(w.queue.checks) > 0 && g.checker.begin(w, h.flavors) {
		g.port.Hold(w.task, sim.CauseCheck)
		return
	}
	g.proceed(w, written)
}

// proceed starts a workload that has all it needs, once that is written.
func (g *Gate) proceed(w *workload, written sim.Time) {
	w.state = starting
	if g.readyTimeout > 0 || g.cfg.PodsReady.Block {
		w.unready = true
		g.unready++
	}
	g.port.Hold(w.task, sim.CauseControlPlane)
	g.starting.send(w, written)
}

func joinFlavors(flavors []string) string {
	if len(flavors) == 1 {
		return flavors[0]
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(flavors))), "+")
}

func (g *Gate) grant(w *workload) {
	w.state, w.started = started, g.port.Now()
	w.task.SetFlavor(w.flavor)
	if w.shape != w.task.Shape {
		g.startShrunk(w)
	}
	if w.placement != nil {
		g.placer.pin(w)
	}
	g.checker.giveUp(w)
	g.port.Grant(w.task)
	if w.Leaving {
		g.port.Evict(w.task, g.evictionOf(w))
	}
	g.startDeadlines(w)
}

// free gives back the quota of a workload that has left.
func (g *Gate) free(w *workload) {
	w.Release()
	if w.placement != nil {
		g.placer.vacate(w)
	}
	if w.Usage != nil {
		g.countRelease(w)
	}
	t := w.queue.tree
	w.queue.releases++
	g.noteStatus(w.queue)
	g.reattribute(t, true)
	g.placer.notice()
	g.recycle(w)
	g.wakeIfTrying(t.scope)
	if g.cfg.Ideal && w.Leaving && t.scope.busy {
		// The requeue timer gives a preemptor a head start on the parked. Without
		// one they would take its room, only to be evicted in turn.
		t.unparksAfterCycle = true
		return
	}
	g.unparkSoon(t)
}
