package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/preempt"
)

// aboveAllTiers puts the jobs that name a reservation first.
const aboveAllTiers = 1 << 40

// groups sorts lanes as Slurm's passes need them: by what the main pass closes, and by who may preempt whom.
type groups []group

type group struct {
	*backlog.Group
	standing preempt.Standing
}

// join follows sort_job_queue2. Under preemption by tier, the order of tiers already puts a job before its prey.
func (gs *groups) join(l *backlog.Lane, rule *preempt.Rule) {
	reservation, byQOS := l.Class.Access.Named(), rule != nil && rule.Listed != nil
	if reservation != nil {
		l.Tier += aboveAllTiers
	}
	if at := slices.IndexFunc(*gs, func(g group) bool {
		return g.Queue == l.Queue && g.Reservation == reservation && (!byQOS || g.standing.QOS == l.Standing.QOS)
	}); at >= 0 {
		l.Group = (*gs)[at].Group
		return
	}
	l.Group = &backlog.Group{Queue: l.Queue, Reservation: reservation}
	for i := 0; byQOS && i < len(*gs); i++ {
		other := &(*gs)[i]
		switch preempts, isPrey := rule.Listed(&l.Standing, &other.standing), rule.Listed(&other.standing, &l.Standing); {
		case preempts && !isPrey:
			other.Preemptors = append(other.Preemptors, l.Group)
		case isPrey && !preempts:
			l.Group.Preemptors = append(l.Group.Preemptors, other.Group)
		}
	}
	*gs = append(*gs, group{l.Group, l.Standing})
}
