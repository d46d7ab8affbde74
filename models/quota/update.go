package quota

import "github.com/gpuqsim/gpuqsim/models/preempt"

// Update changes the settings during the run. Admitted workloads keep their quota
// even where it is cut below their use, unless a stop policy drains them.
func (g *Gate) Update(cfg *Config, preemption *preempt.Config) {
	if len(g.busy) == 0 && g.spinning > 0 {
		g.skipRepeats()
	}
	old := g.cluster
	g.configure(cfg, preemption)
	g.placer.configure()
	g.busy, g.spinning = nil, 0
	g.halted = g.halted && cfg.PodsReady.Block
	locals := g.everyLocal()
	for id, l := range old.everyLocal() {
		if now := locals[id]; now != nil {
			now.usage = l.usage
		}
	}
	for _, t := range old.trees {
		t.unparkTimer.Stop()
		for _, q := range t.queues {
			q.statusTimer.Stop()
			if now := g.queues[q.Name]; now != nil {
				now.tree.unparkAt = max(now.tree.unparkAt, t.unparkAt)
			}
		}
		// The holders of a queue that is gone still release into its old tree.
		t.queues, t.rooms, t.anyParked, t.scope = nil, nil, false, &scope{}
	}
	for _, w := range g.workloads {
		if w.state >= reserved {
			g.moveHolder(w, locals)
		}
	}
	for _, w := range g.workloads {
		if w.state != unused && w.state < reserved {
			g.moveWaiter(w)
		}
	}
	for _, t := range g.trees {
		g.unparkSoon(t)
		if t.hasHeads() {
			g.wake(t.scope)
		}
	}
	g.announce()
}

func (g *Gate) moveHolder(w *workload, locals map[string]*localQueue) {
	q := g.queues[w.queue.Name]
	if q == nil {
		return
	}
	w.queue, w.Queue = q, q.node
	w.Book()
	if l := locals[w.route.local.id]; l != nil {
		w.route = &route{local: l}
		if w.Usage != nil {
			w.Usage = &l.share
		}
	}
	if !w.Leaving && w.state != leaving && (q.Stop == draining || w.route.local.stop == draining) {
		g.evictAt(w, pendingEviction{at: g.writeOutsideCycle()})
	}
}

func (g *Gate) moveWaiter(w *workload) {
	wasParked := (w.state == queued || w.state == parkedAlone) && w.parked()
	wasSticky := w.queue != nil && w.queue.sticky == w
	if w.entry != nil {
		w.ownStatus = *w.status()
	}
	w.forgetScan()
	g.classify(w)
	switch {
	case w.state == arriving:
	case w.class == nil:
		w.state = unqueued
	default:
		w.queue.enqueue(w)
		if wasParked && !w.queue.strict {
			w.queue.park(w, false)
			g.noteParked(w.queue.tree, w.queue)
		}
		if wasSticky && !w.queue.strict {
			w.queue.sticky = w
		}
	}
}
