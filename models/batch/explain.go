package batch

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Explain implements [sim.Explainer].
func (g *Gate) Explain(t *sim.Task) sim.Blocker {
	j := g.records.Of(t)
	if j.State == backlog.Absent {
		return sim.Blocker{Detail: "was placed by its quota and had yet to start there"}
	}
	d, cause := j.Demand(), sim.CauseCapacity
	if j.State == backlog.Waiting {
		cause = j.Clock().Cause()
	}
	switch full := j.AtLimit(); {
	case j.Offered:
		return g.setup.Scaler.Explain(t)
	case j.State == backlog.Parked:
		return sim.Blocker{Detail: j.Lane.Refusal}
	case j.State == backlog.Sent:
		return sim.Blocker{Detail: "was placed on pool " + j.Claims[0].Node.Pool.Config.Name + " and had yet to start there"}
	case j.State == backlog.Pending:
		return sim.Blocker{
			Detail:  "waited for preempted jobs to stop",
			Holders: g.placed.Holders(func(other *backlog.Job) bool { return other.State == backlog.Leaving && placed.InTheWay(other, d, nil) }),
		}
	case full != nil:
		return sim.Blocker{
			Detail: fmt.Sprintf("%s held %s of its limit of %s", full.Holder, full.Human(full.Used), full.Human(full.Most)),
			Holders: g.placed.Holders(func(other *backlog.Job) bool {
				return slices.ContainsFunc(other.Lane.Charges, func(c limits.Charge) bool { return c.Counter == full })
			}),
		}
	case cause == sim.CauseLimit && g.setup.Scaler != nil:
		return sim.Blocker{Detail: "its limit left room only for other jobs, which were waiting for machines"}
	case cause == sim.CauseReservation:
		return sim.Blocker{Detail: g.explainReservation(j)}
	case j.Row != nil && j.Row.Class.Merged != nil && !g.backlog.Fits(j.Lane.Class):
		// The cause is that of another job of its merged class.
	case cause == sim.CauseDispatch:
		return sim.Blocker{Detail: "would have fitted, but the scheduler had not looked yet"}
	case cause == sim.CauseOrder:
		return g.explainOrder(j)
	}
	shortfall := g.cluster.Shortfall(d)
	if cause == sim.CauseTopology {
		shortfall = "and the nodes with room lay too far apart"
	}
	return sim.Blocker{
		Detail:  fmt.Sprintf("needed %s, %s", g.cluster.Describe(d), shortfall),
		Holders: g.placed.Holders(func(other *backlog.Job) bool { return placed.InTheWay(other, d, nil) }),
	}
}

func (g *Gate) explainReservation(j *backlog.Job) string {
	access, now := j.Lane.Class.Access, g.port.Now()
	for w := range g.cluster.Windows(now, min(now+j.Length, now+units.MaxTime)) {
		switch {
		case access.Admits(w.Reservation) || !w.Nodes.Meets(*j.Demand().Needs[0].Nodes()):
		case w.From <= now:
			return "needed nodes that reservation " + w.Name + " held"
		default:
			return fmt.Sprintf("could run for %s, and so into reservation %s", j.Length.Human(), w.Name)
		}
		if access.Named() != nil || j.Lane.Endless {
			break
		}
	}
	if r := access.Named(); r != nil {
		return "could run only within reservation " + r.Name
	}
	return "needed nodes that were reserved"
}

func (g *Gate) explainOrder(j *backlog.Job) (b sim.Blocker) {
	need := g.cluster.Describe(j.Demand())
	b.Detail = "needed " + need + " and would have fitted, but was not next in order"
	for _, head := range g.backlog.Heads {
		if head.Main() == j || head.State != backlog.Waiting || !head.Lane.Queue.Usable.Meets(*j.Lane.Queue.Usable) {
			continue
		}
		if len(b.Holders) == 0 {
			b.Detail = behindHead(need, g.cluster.Describe(head.Demand()))
		}
		b.Holders = append(b.Holders, head.Task)
	}
	return b
}

func behindHead(need, headNeed string) string {
	return fmt.Sprintf("needed %s and would have fitted, but a job ahead was waiting for %s", need, headNeed)
}
