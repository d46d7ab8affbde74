package quota

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// maxIdleCycles is how many cycles a scope may go through without moving a workload before
// it is taken to be repeating itself. Heads that go round their flavors never settle.
const maxIdleCycles = 32

// A scope is the trees whose heads can affect each other within a cycle: one tree, or all
// those that place pods, since they may share nodes.
type scope struct {
	trees []*tree
	// A busy scope takes part in the next cycle. A spinning one has heads too, but
	// its cycles would all fail alike, so it sits them out until something changes.
	busy, spinning bool
	// idleCycles counts its latest cycles in which no workload moved.
	idleCycles int
	// mayChange is whether its next cycle may yet differ from the last.
	mayChange bool
	last      decision
}

func (c *cluster) buildScopes() {
	for _, t := range c.trees {
		t.scope = &scope{}
		if slices.ContainsFunc(t.queues, func(q *queue) bool { return q.places }) {
			c.placing = cmp.Or(c.placing, t.scope)
			t.scope = c.placing
		}
		t.scope.trees = append(t.scope.trees, t)
	}
}

// A loop decides when the scheduler runs its next cycle.
type loop struct {
	busy []*scope
	// spinning counts the scopes that sit out cycles which the real scheduler would run in vain.
	spinning int
	// begins is when the next cycle starts to wait for heads; failures counts the
	// cycles in a row that have admitted nothing.
	begins   sim.Time
	failures int64
	cycles   int64
	// halted is set while blockAdmission waits for pods.
	halted    bool
	nextCycle sim.Timer
}

// minimumLength is the least that the next cycle takes.
func (g *Gate) minimumLength() sim.Time {
	if g.failures == 0 {
		return 0
	}
	return min(g.pacing, millisecond<<min(g.failures-1, 40))
}

// wake has a scope take part in the next cycle.
func (g *Gate) wake(s *scope) {
	s.idleCycles = 0
	if s.busy {
		return
	}
	if len(g.busy) == 0 && g.spinning > 0 {
		g.skipRepeats()
	}
	if s.spinning {
		s.spinning = false
		g.spinning--
	}
	s.busy, g.busy = true, append(g.busy, s)
	g.planCycle()
}

// wakeIfTrying wakes a scope only if it has heads, after a change that brings no new ones.
func (g *Gate) wakeIfTrying(s *scope) {
	if s.spinning || s.busy {
		g.wake(s)
	}
}

// skipRepeats accounts for the failing cycles that would have run until now.
func (g *Gate) skipRepeats() {
	for now := g.port.Now(); g.begins < now; {
		length, repeats := max(g.cycle, g.minimumLength()), sim.Time(1)
		if g.minimumLength() == g.pacing || g.failures > 40 {
			length = max(length, 1)
			repeats = (now - g.begins + length - 1) / length
		}
		g.begins += repeats * length
		g.failures += int64(repeats)
		g.cycles += int64(repeats)
	}
}

func (g *Gate) planCycle() {
	switch {
	case len(g.busy) == 0 || g.halted:
	case g.begins <= g.port.Now():
		g.port.RequestPass()
	case g.nextCycle.When() != g.begins:
		g.port.Set(&g.nextCycle, g.begins)
	}
}

// runCycles runs the cycle that is due, and those that follow it before anything else happens.
func (g *Gate) runCycles() {
	g.schedule()
	for len(g.busy) > 0 && !g.halted && g.port.SkipTo(g.begins) {
		g.schedule()
	}
	g.planCycle()
}

// pace ends a cycle, and works out when the next begins and which scopes take part.
func (g *Gate) pace() {
	if c := &g.current; c.attempted {
		g.begins = max(g.api.now, g.begins+g.minimumLength())
		g.failures++
		if c.admissions > 0 {
			g.failures = 0
		}
	}
	still := g.busy[:0]
	for _, s := range g.busy {
		for _, t := range s.trees {
			if t.unparksAfterCycle {
				t.unparksAfterCycle = false
				g.unpark(t)
			}
		}
		switch {
		case !slices.ContainsFunc(s.trees, (*tree).hasHeads):
			s.busy = false
		case g.halted || s.idleCycles == 0 || s.mayChange && s.idleCycles < maxIdleCycles:
			still = append(still, s)
		default:
			s.busy, s.spinning = false, true
			g.spinning++
			g.awaitSample(s)
		}
	}
	g.busy = still
}
