package service

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// followWindows brings the windows up to now. Whoever acts first at a boundary
// calls it, so that a job or a request of that very instant sees the change.
func (g *Gate) followWindows() {
	now := g.port.Now()
	if now < g.boundary {
		return
	}
	g.boundary, g.closed, g.open = units.Never, false, g.open[:0]
	for i := range g.windows {
		w := &g.windows[i]
		if now >= w.Closes() {
			continue
		}
		g.closed = g.closed || now >= w.firstTick()
		if now >= w.At && w.Queue != "" {
			g.open = append(g.open, w)
		}
		for _, at := range []sim.Time{w.At, w.firstTick(), w.Closes()} {
			if at > now {
				g.boundary = min(g.boundary, at)
			}
		}
	}
	g.port.Set(&g.timer, g.boundary)
	g.stepAll()
	held := g.held
	g.held = held[:0]
	for _, t := range held {
		if t != nil {
			g.admit(t)
		}
	}
}

func (g *Gate) warnOfMissedTicks() {
	for i := range g.windows {
		if w := &g.windows[i]; w.firstTick() >= w.Closes() {
			g.port.Warn(fmt.Sprintf("windows.%s closes at %s, before its first tick at %s can stop any service", w.Name, w.Closes(), w.firstTick()))
		}
	}
}

// Explain implements sim.Explainer.
func (g *Gate) Explain(*sim.Task) sim.Blocker {
	if len(g.open) == 0 {
		return sim.Blocker{}
	}
	w := g.open[0]
	return sim.Blocker{Detail: fmt.Sprintf("window %s is reserved for queue %s until %s", w.Name, w.Queue, w.Closes().Human())}
}
