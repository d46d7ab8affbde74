package slurm

import (
	"encoding/binary"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// firstBatch is the span of the first group of running jobs that Slurm takes
// away when it looks for a job's start.
const firstBatch = 30 * units.Second

// An estimator works out when and where a job would start as running jobs reach
// their limits, and remembers its answers while those jobs stay the same.
type estimator struct {
	*Controller
	// chosen is the nodes of the last answer.
	chosen fleet.Set

	// endings was taken at that time and version of the cluster. It has one
	// element for each claim, in the order of the deadlines.
	takenAt  sim.Time
	version  uint64
	endings  []ending
	known    map[question]answer
	answered fleet.Set

	// The rest is scratch space.
	key     []byte
	open    fleet.Set
	removed []fleet.Claim
}

// An ending is the deadline of one claim.
type ending struct {
	at    sim.Time
	node  int
	claim *fleet.Claim
	job   *backlog.Job
}

// A question is about a class of jobs and a set of nodes.
type question struct {
	class *backlog.Class
	nodes string
}

// An answer has its nodes in that part of estimator.answered.
type answer struct {
	start    sim.Time
	from, to int
}

func (e *estimator) Add(*backlog.Job)  {}
func (e *estimator) Drop(*backlog.Job) {}

func (e *estimator) takeStock() {
	now := e.Backlog.Port.Now()
	if e.takenAt == now && e.version == e.Backlog.Version {
		return
	}
	e.takenAt, e.version, e.endings, e.answered = now, e.Backlog.Version, e.endings[:0], e.answered[:0]
	for x := e.Placed.Deadlines.First; x != nil && sim.Time(x.Key) < units.Never; x = x.Next() {
		for i := range x.Job.Claims {
			claim := &x.Job.Claims[i]
			e.endings = append(e.endings, ending{placed.Deadline(x, now), claim.Node.ID, claim, x.Job})
		}
	}
	clear(e.known)
}

// expectedStart returns when a job could start on the nodes that f allows, and sets chosen.
func (e *estimator) expectedStart(j *backlog.Job, f *fleet.Filter) sim.Time {
	e.takeStock()
	e.open, e.key = append(e.open[:0], *j.Lane.Nodes...), e.key[:0]
	for i := range e.open {
		e.open[i] &= e.Backlog.Cluster.OpenNodes().Word(i) &^ f.Avoid.Word(i)
		e.key = binary.AppendUvarint(e.key, e.open[i])
	}
	c := j.Lane.Class
	if prey := e.Placed.Candidates(j, f); len(prey) > 0 {
		return e.without(prey, c.Demand, f)
	}
	a, ok := e.known[question{c, string(e.key)}]
	if !ok {
		a = answer{start: e.lookAhead(c.Demand, f), from: len(e.answered)}
		e.answered = append(e.answered, e.chosen...)
		a.to = len(e.answered)
		e.known[question{c, string(e.key)}] = a
	}
	e.chosen = append(e.chosen[:0], e.answered[a.from:a.to]...)
	return a.start
}

// without is lookAhead for a job that may preempt, to which its prey is gone from the outset.
func (e *estimator) without(prey []*backlog.Job, d *fleet.Demand, f *fleet.Filter) sim.Time {
	all, gone := e.endings, map[*backlog.Job]bool{}
	for _, v := range prey {
		gone[v] = true
		e.Backlog.Cluster.Give(v.Claims)
	}
	e.endings = slices.DeleteFunc(slices.Clone(all), func(x ending) bool { return gone[x.job] })
	start := e.lookAhead(d, f)
	for _, v := range prey {
		e.Backlog.Cluster.Take(v.Claims)
	}
	e.endings = all
	return start
}

// lookAhead takes the jobs on the open nodes away in batches that double in span,
// so its answer is often later than the earliest start.
func (e *estimator) lookAhead(d *fleet.Demand, f *fleet.Filter) sim.Time {
	if e.Placed.Choose(d, f, &e.chosen) {
		return e.takenAt
	}
	c, start, base, span := e.Backlog.Cluster, units.Never, sim.Time(-1), firstBatch
	e.removed = e.removed[:0]
	for rest := e.onOpenNodes(e.endings); len(rest) > 0 && start == units.Never; rest = e.onOpenNodes(rest) {
		end, before := rest[0].at, len(e.removed)
		if base < 0 {
			base = end + firstBatch - e.clock.unix(end)%firstBatch
		}
		for job := rest[0].job; ; job = rest[0].job {
			for end = rest[0].at; len(rest) > 0 && rest[0].job == job; rest = rest[1:] {
				e.removed = append(e.removed, *rest[0].claim)
			}
			if len(rest) > 0 && rest[0].at > base+span {
				span = e.widen(span, rest[0].at-base)
				break
			}
			if rest = e.onOpenNodes(rest); len(rest) == 0 {
				break
			}
		}
		c.Give(e.removed[before:])
		if e.Placed.Choose(d, f, &e.chosen) {
			start = end
		}
	}
	c.Take(e.removed)
	return start
}

// onOpenNodes skips to the first ending on an open node.
func (e *estimator) onOpenNodes(endings []ending) []ending {
	open := e.open
	for i := range endings {
		if open.Has(endings[i].node) {
			return endings[i:]
		}
	}
	return nil
}

// widen grows a batch's span once, and then until it is at least some length.
func (e *estimator) widen(span, least sim.Time) sim.Time {
	if step := e.WindowLinear; step > 0 {
		return span + max(1, (least-span+step-1)/step)*step
	}
	for span *= 2; span < least; {
		span *= 2
	}
	return span
}
