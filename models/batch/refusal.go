package batch

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// refusal says why a job can start neither now nor after any later event, and
// whether to reject it for that.
func (g *Gate) refusal(t *sim.Task, now *fleet.Demand) (why string, reject bool) {
	reject = !g.setup.UnderQuota
	for phase := len(g.configs) - 1; phase >= 0; phase-- {
		config, demand := g.configs[phase], now
		if config.Config != g.config.Config {
			demand = g.cluster.Demand(config.request(t))
		}
		still, ever := g.cluster.Reach(demand)
		allowed := config.tooLarge(t) == ""
		if still && allowed && phase >= g.phase {
			return "", false
		}
		reject = reject && (!ever || !allowed)
	}
	if still, _ := g.cluster.Reach(now); !still {
		return g.cluster.WhyNot(g.config.request(t)), reject
	}
	return g.config.tooLarge(t), reject
}

// refuse keeps a job that cannot start out of everybody's way.
func (g *Gate) refuse(e *entry) {
	l := e.lane
	why, reject := l.refusal, l.rejected
	if why == "" {
		why, reject = fmt.Sprintf("has a time limit above the %s that its queue and QOS allow", l.maxTime.Human()), true
	}
	e.state = parked
	g.port.NeverFits(e.task, why)
	switch {
	case reject:
		g.port.End(e.task, sim.Rejected)
	case l.limiting() != nil:
		g.port.Hold(e.task, sim.CauseLimit)
	default:
		g.port.Hold(e.task, sim.CauseCapacity)
	}
}
