package quota

import "github.com/gpuqsim/gpuqsim/sim"

// maxIdleCycles is how many cycles a tree may go through without moving a workload
// before it is taken to be repeating itself, even if not with a period of one.
const maxIdleCycles = 32

// A loop decides when the scheduler runs its next cycle.
type loop struct {
	busy []*tree
	// spinning counts the trees that keep the real scheduler cycling in vain.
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

// wake has a tree take part in the next cycle.
func (g *Gate) wake(t *tree) {
	t.idleCycles = 0
	if t.busy {
		return
	}
	if len(g.busy) == 0 && g.spinning > 0 {
		g.skipRepeats()
	}
	if t.spinning {
		t.spinning = false
		g.spinning--
	}
	t.busy, g.busy = true, append(g.busy, t)
	g.planCycle()
}

// wakeIfTrying tells the loop of a change that matters to the heads that a tree already has.
func (g *Gate) wakeIfTrying(t *tree) {
	if t.spinning || t.busy {
		g.wake(t)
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

// pace ends a cycle, and works out when the next begins and which trees take part.
func (g *Gate) pace() {
	if c := &g.current; c.tried {
		g.begins = max(g.api.now, g.begins+g.minimumLength())
		g.failures++
		if c.admitted {
			g.failures = 0
		}
	}
	still := g.busy[:0]
	for _, t := range g.busy {
		if t.unparksAfterCycle {
			t.unparksAfterCycle = false
			g.unpark(t)
		}
		switch {
		case !t.hasHeads():
			t.busy = false
		case g.halted || t.idleCycles == 0 || t.mayChange && t.idleCycles < maxIdleCycles:
			still = append(still, t)
		default:
			t.busy, t.spinning = false, true
			g.spinning++
			g.awaitSample(t)
		}
	}
	g.busy = still
}
