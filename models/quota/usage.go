package quota

import (
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// usage is a LocalQueue's account under admission fair sharing. Kueue decays each
// resource and then weighs them; both steps are linear, so one number does.
type usage struct {
	// admitted is the weighted requests of its holders, of which there are holders.
	admitted float64
	holders  int
	// consumed is the moving average of admitted as of updated; share is that over its weight.
	consumed, share float64
	updated         sim.Time
}

// renewal is the part of the average that the given time replaces.
func (a *AdmissionFairSharing) renewal(elapsed sim.Time) float64 {
	return 1 - math.Exp2(-float64(elapsed)/float64(a.HalfLife))
}

func (l *localQueue) update(a *AdmissionFairSharing, at sim.Time, penalty float64) {
	if at > l.updated {
		l.consumed += float64(a.renewal(at-l.updated) * (l.admitted - l.consumed))
		l.updated = at
	}
	l.consumed += penalty
	l.share = l.consumed / l.weight
	if l.weight == 0 {
		l.share = math.Inf(1)
	}
}

// sample catches up with the periodic samples. Between two changes of what is
// admitted, any number of them come to one step.
func (g *Gate) sample(l *localQueue) {
	a, now := g.cfg.AdmissionFairSharing, g.port.Now()
	l.update(a, now-now%a.Interval, 0)
}

// sampleUsage samples the usage-based queues that have a head.
func (g *Gate) sampleUsage(t *tree) {
	for number := range t.offering.All {
		if q := t.queues[number]; q.usageBased {
			for _, l := range q.locals {
				g.sample(l)
			}
		}
	}
}

func (g *Gate) countAdmission(w *workload) {
	a, l := g.cfg.AdmissionFairSharing, w.route.local
	for _, c := range w.Claims {
		resource := g.cells.names[c.Cell].resource
		weight, listed := a.Weights[resource]
		if !listed {
			weight = 1
		}
		w.weightedRequest += float64(weight * float64(units.QuantityOf(resource, c.Amount)))
	}
	l.update(a, g.port.Now(), w.weightedRequest*a.renewal(a.Interval))
	l.admitted += w.weightedRequest
	l.holders++
	w.Usage = &l.share
}

func (g *Gate) countRelease(w *workload) {
	l := w.route.local
	if g.cfg.AdmissionFairSharing != nil {
		g.sample(l)
	}
	l.admitted -= w.weightedRequest
	l.holders--
	if l.holders == 0 {
		l.admitted = 0 // and not a rounding error
	}
}

// awaitSample has a spinning scope looked at again after the next sample, which
// may put another workload first in a usage-based queue.
func (g *Gate) awaitSample(s *scope) {
	if g.cfg.AdmissionFairSharing != nil && slices.ContainsFunc(s.trees, (*tree).followsUsage) {
		now, interval := g.port.Now(), g.cfg.AdmissionFairSharing.Interval
		g.port.Set(&g.nextSample, now-now%interval+interval)
	}
}

// followsUsage reports whether usage alone can change one of the tree's heads.
// While nothing is admitted, all accounts decay alike and keep their order.
func (t *tree) followsUsage() bool {
	for _, q := range t.queues {
		if q.usageBased && !q.pending.empty() && len(q.node.Holders) > 0 {
			return true
		}
	}
	return false
}

func (g *Gate) wakeSampled() {
	for _, t := range g.trees {
		if t.followsUsage() {
			g.wakeIfTrying(t.scope)
		}
	}
}
