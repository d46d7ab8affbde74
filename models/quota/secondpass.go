package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A second pass places pods of a workload that already has its quota: those of a node
// that has failed, or all of them once a ProvisioningRequest has brought the nodes.

// longestSecondPassBackoff bounds the doubling wait between the passes of one workload.
const longestSecondPassBackoff = 30 * units.Second

// lose marks a failed node of w as unhealthy. A second one gets w evicted.
func (p *placer) lose(w *workload, n *fleet.Node) {
	switch {
	case w.unhealthy == n || w.eviction.failure:
	case w.unhealthy != nil || w.Leaving || !container.ValueOr(p.g.cfg.ReplaceNodes, n.Pool.Config.MTBF == 0) || !w.placement.Replaceable():
		p.g.evictAt(w, pendingEviction{at: p.g.writeOutsideCycle(), failure: true})
	default:
		w.unhealthy = n
		p.g.after(w, p.g.batch, func() { p.replace(w) })
	}
}

// replace moves the pods off the unhealthy node of w, which runs on, or else evicts it.
func (p *placer) replace(w *workload) {
	lost := w.unhealthy
	w.unhealthy = nil
	if !lost.Failed() || w.eviction.failure {
		return
	}
	plan := p.hosts.Replace(w.placement, lost)
	if plan == nil {
		p.g.evictAt(w, pendingEviction{at: p.g.writeOutsideCycle(), failure: true})
		return
	}
	p.vacate(w)
	p.occupy(w, plan)
	if w.state == started {
		p.pin(w)
	}
	p.replaced++
	p.notice()
}

// placeLater has w placed after a delay, and again after ever longer ones until that succeeds.
func (p *placer) placeLater(w *workload, delay sim.Time) {
	p.g.after(w, delay, func() {
		switch {
		case w.retrying || w.Leaving:
		case w.booking != nil:
			p.g.checker.giveUp(w)
			p.placeLater(w, 0)
		case !p.placeNow(w):
			lacking := w.deferred[0]
			cause := lacking.Cause()
			p.g.port.Hold(w.task, cause)
			p.strand(&w.strands, lacking, cause)
			p.placeLater(w, min(2*max(delay, batchPeriod), longestSecondPassBackoff))
		}
	})
}

// placeNow starts w if its pods fit, and otherwise evicts for it if that helps.
func (p *placer) placeNow(w *workload) bool {
	g := p.g
	g.api.now = g.port.Now() + g.cycle
	requests := slices.Clone(w.deferred)
	p.keepClear(w, requests)
	if plan := p.hosts.Place(requests, topology.Now); plan != nil {
		w.deferred = nil
		p.unstrand(&w.strands)
		p.occupy(w, plan)
		p.notice()
		g.proceed(w, g.api.writeAdmission())
		return true
	}
	// It claims no quota beyond what it has.
	h := &head{workload: w, requests: requests}
	for _, c := range w.Claims {
		h.contested = append(h.contested, c.Cell)
	}
	if p.hosts.Fits(h.requests, topology.Empty) {
		g.findVictims(h)
		g.preempt(h)
	}
	return false
}
