package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Update moves to the next of the cluster's states, and to its settings. Jobs on
// nodes that have failed are evicted.
func (g *Gate) Update() {
	if g.slurm != nil {
		g.slurm.releaseEnded()
	}
	g.cluster.Advance()
	g.version++
	g.phase = min(g.phase+1, len(g.configs)-1)
	if g.configs[g.phase].Config != g.config.Config || g.changesWhatFits() {
		g.reconfigure()
	}
	for _, e := range slices.Clone(g.placed) {
		if slices.ContainsFunc(e.claims, func(c fleet.Claim) bool { return c.Node.Failed() }) {
			g.lose(e)
		}
	}
	if g.slurm != nil {
		g.slurm.freed = true
	}
	g.noteCapacity()
	g.port.RequestPass()
}

// changesWhatFits reports whether the jobs of some lane have lost their last chance.
func (g *Gate) changesWhatFits() bool {
	for _, l := range g.byKey {
		if still, _ := g.cluster.Reach(l.class.demand); !still && l.refusal == "" {
			return true
		}
	}
	return false
}

// reconfigure sorts every job into the lanes of the settings now in force.
func (g *Gate) reconfigure() {
	var queued []*entry
	for _, e := range g.all {
		if e.state == waiting {
			g.dequeue(e)
		}
		if e.state == arrived || e.state == waiting || e.state == parked {
			queued = append(queued, e)
		}
	}
	slices.SortFunc(queued, func(a, b *entry) int { return a.task.Index() - b.task.Index() })
	placed := slices.Clone(g.placed)
	for _, e := range placed {
		if e.state != leaving {
			g.unlist(e)
		}
		g.closeAccount(e)
	}
	g.fresh = g.fresh[:0]
	g.configure()
	for _, e := range placed {
		e.lane = g.laneOf(e.task)
		g.openAccount(e)
		if e.state != leaving {
			g.list(e)
		}
	}
	for _, e := range queued {
		g.admit(e)
	}
}

// lose takes a job off a node that has failed.
func (g *Gate) lose(e *entry) {
	if e.state == granted || e.state == leaving {
		g.port.Evict(e.task, sim.Eviction{NoGrace: true, SitOut: g.sitOut()})
		return
	}
	g.release(e)
	g.admit(e)
}
