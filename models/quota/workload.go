package quota

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim"
)

type state uint8

const (
	unused   state = iota
	arriving       // created, and on its way to its queue
	stranded       // it has no queue to wait in, or its LocalQueue is stopped
	queued
	aside    // parked on its own
	starting // admitted; the write that says so is on its way
	started
	leaving // its task is gone, and its quota is about to be freed
)

// A workload is one stay of a task in the gate, from Enter until its quota is
// freed. The objects are reused.
type workload struct {
	ledger.Holding
	// few backs the Claims of most, which saves a trip to memory.
	few [1]ledger.Claim
	// resume is empty unless its last flavor scan was unfinished.
	resume []bookmark
	stay
	// serial voids the workload's entries in lines when it moves on.
	serial uint64
	limit  sim.Timer
}

// stay is the part of a workload that starts from zero. What every attempt reads comes first.
type stay struct {
	// kind and class are nil for a workload that is, or will be, stranded.
	queue   *queue
	kind    *kind
	failure *failure // that of its kind
	// message was written to its status at written, and events have been sent since.
	message digest
	written sim.Time
	events  int32
	state   state
	unready bool
	// ticket is that of its class, or its own.
	ticket    *ticket
	ownTicket ticket

	class *class
	place int
	task  *sim.Task
	route *route
	history

	// Its last flavor scan was in that cycle, after that many releases in its queue.
	scanCycle, scanReleases int64

	flavor  string
	started sim.Time
	// weighed is what it adds to the usage of its LocalQueue, if that is counted.
	weighed float64
	// doom is an eviction that came before its start.
	doom doom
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
}

func (w *workload) rank() rank { return rank{w.Priority, w.Queued, w.UID} }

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

// place finds the class of a waiting workload, and starts charging its wait.
func (g *Gate) place(w *workload) {
	p := g.placementOf(w.task)
	w.route, w.queue, w.kind, w.class, w.Priority = p.route, p.queue, p.kind, p.class, p.priority
	if w.class == nil {
		g.port.Hold(w.task, sim.CauseQuota)
		return
	}
	if w.failure, w.ticket = w.kind.failure, &w.class.ticket; !g.hashing && !w.queue.usageBased {
		w.ticket, w.ownTicket = &w.ownTicket, ticket{}
	}
	g.wait(w)
}

func (g *Gate) arrive(w *workload) {
	if w.class == nil {
		w.state = stranded
		return
	}
	w.enqueue()
	if !w.parked() {
		g.stir(w.queue.tree)
	}
}

// withdraw deletes a workload that was not admitted.
func (g *Gate) withdraw(w *workload) {
	g.reportMisfit(w)
	if w.class != nil {
		w.stopWaiting()
		w.queue.blocked = false
		g.reattribute(w.queue)
		g.disturb(w.queue.tree)
		g.trigger(w.queue.tree)
	}
	g.recycle(w)
}

func (g *Gate) admit(h *head) {
	w := h.workload
	w.stopWaiting()
	w.queue.blocked = false
	w.state, w.flavor = starting, joinFlavors(h.flavors)
	w.Queue, w.Claims = w.queue.node, append(w.Claims[:0], h.claims...)
	w.requeuedAs, w.Queued, w.Admitted = w.created, w.created, wholeSeconds(g.api.now)
	w.Book()
	if w.queue.usageBased {
		g.countAdmission(w)
	}
	if g.readyTimeout > 0 || g.cfg.PodsReady.Block {
		w.unready = true
		g.unready++
	}
	g.port.Hold(w.task, sim.CauseControlPlane)
	g.starting.send(w, g.writeAdmission())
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
		g.carryOut(w)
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
	g.attributeFreed(t)
	g.recycle(w)
	g.disturb(t)
	if g.cfg.Ideal && w.Leaving && t.busy {
		// The wake-up timer gives a preemptor a head start on the parked. Without
		// one they would take its room, only to be evicted in turn.
		t.wakesAfterCycle = true
		return
	}
	g.trigger(t)
}
