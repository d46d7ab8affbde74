package slurm

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// firstBatch is the span of the first group of running jobs that Slurm takes
// away when it looks for a job's start.
const firstBatch = 30 * units.Second

// An estimator works out when and where a job would start as running jobs reach
// their limits (_will_run_test in select/cons_tres).
type estimator struct {
	placed *placed.Jobs
	port   *sim.Port
	clock  Clock
	linear sim.Time
	// views has the deadlines as they look to each standing in preemption. The first is for jobs that preempt nobody.
	views []*deadlines
	// chosen is the nodes of the last answer.
	chosen fleet.Set

	// The rest is about the job that begin was called for.
	*deadlines
	demand *fleet.Demand
	// need is its smallest pods, which take at least so many nodes.
	need  *fleet.Need
	least int
	ready *readiness
	// allowed has the nodes of its partition and features that are up, and fitting those of the pools that need may use.
	allowed, fitting fleet.Set
	// open has the allowed nodes that are not avoided, and usable those of them that are also fitting.
	open, usable fleet.Set
	// answer is the last one, for the nodes in open.
	answer sim.Time

	// A search has looked at so many nodes of ready.sorted. Of the usable ones,
	// roomy has the count that have room for a pod, and later when the others will.
	scanned, count int
	roomy          fleet.Set
	later          []ending
	filter         fleet.Filter
	removed        []fleet.Claim
}

func newEstimator(c *Controller) *estimator {
	return &estimator{placed: c.Placed, port: c.Backlog.Port, clock: c.clock, linear: c.WindowLinear, views: []*deadlines{{cluster: c.Backlog.Cluster}}}
}

func (e *estimator) add(j *backlog.Job) {
	for _, view := range e.views {
		view.add(j, e.isVictim(j, view.standing))
	}
}

func (e *estimator) drop(j *backlog.Job) {
	for _, view := range e.views {
		view.drop(j)
	}
}

// isVictim reports whether a job of some standing, which may be nil, may preempt j.
func (e *estimator) isVictim(j *backlog.Job, by *preempt.Standing) bool {
	switch rule := e.placed.Rule; {
	case by == nil || !j.Lane.Preemptible:
		return false
	case rule.Listed != nil:
		return rule.Listed(by, &j.Lane.Standing)
	default:
		return rule.Level(&j.Lane.Standing) < rule.Level(by)
	}
}

// viewOf returns the deadlines as they look to a job.
func (e *estimator) viewOf(j *backlog.Job) *deadlines {
	rule, own := e.placed.Rule, &j.Lane.Standing
	if rule == nil || !rule.Slurm || !e.placed.MayPreempt(j) {
		return e.views[0]
	}
	for _, view := range e.views[1:] {
		if rule.Listed != nil && view.standing.QOS == own.QOS || rule.Listed == nil && rule.Level(view.standing) == rule.Level(own) {
			return view
		}
	}
	view := &deadlines{cluster: e.views[0].cluster, standing: own}
	for id := range e.views[0].nodes {
		for _, h := range e.views[0].nodes[id].holders {
			if h.claim == 0 {
				view.add(h.owner, e.isVictim(h.owner, own))
			}
		}
	}
	e.views = append(e.views, view)
	return view
}

// begin prepares the searches for one job.
func (e *estimator) begin(j *backlog.Job) {
	e.deadlines, e.demand = e.viewOf(j), j.Demand()
	e.need, e.least = smallestPods(e.demand)
	e.ready, e.answer = e.readiness(e.need), gone
	nodes, up, fitting := *j.Lane.Nodes, e.cluster.OpenNodes(), *e.need.Nodes()
	words := (len(e.nodes) + 63) / 64
	for _, set := range [...]*fleet.Set{&e.allowed, &e.fitting, &e.open, &e.usable, &e.roomy} {
		*set = slices.Grow((*set)[:0], words)[:words]
	}
	for i := range words {
		e.allowed[i], e.fitting[i] = nodes.Word(i)&up.Word(i), fitting.Word(i)
	}
}

// smallestPods returns those of a job, and the fewest nodes that they can have.
func smallestPods(d *fleet.Demand) (need *fleet.Need, nodes int) {
	need = &d.Needs[len(d.Needs)-1]
	if d.PodPerNode {
		return need, need.Pods
	}
	return need, 1
}

// timeOf returns when an ending is expected. A job that is overdue may end at any moment.
func (e *estimator) timeOf(x ending) sim.Time {
	if x.at == gone {
		return e.port.Now()
	}
	return max(x.at, e.port.Now()+1)
}

// expectedStart returns when the job could start on the nodes that are not avoided, and sets chosen. Slurm takes
// the jobs on those nodes away in batches that double in span, so that is often later than the earliest start.
// If the answer is after past, it may return any time that is.
func (e *estimator) expectedStart(avoid fleet.Set, past sim.Time) sim.Time {
	var changed uint64
	for i, word := range e.allowed {
		word &^= avoid[i]
		changed |= e.open[i] ^ word
		e.open[i], e.usable[i] = word, word&e.fitting[i]
	}
	if changed != 0 || e.answer <= past {
		e.answer = e.search(avoid, past)
	}
	return e.answer
}

// search is expectedStart for the nodes in open. It skips the batches that end before enough GPUs are free.
func (e *estimator) search(avoid fleet.Set, past sim.Time) sim.Time {
	if e.standing != nil {
		e.filter.Avoid = append(e.filter.Avoid[:0], avoid...)
		if e.placed.Choose(e.demand, &e.filter, &e.chosen) {
			return e.port.Now()
		}
	}
	earliest := e.earliest()
	if at := e.timeOf(earliest); at > past || at == units.Never {
		return at
	}
	e.count, e.later = 0, e.later[:0]
	if earliest.at == gone && e.fitsAfter(ending{at: gone, job: math.MaxInt32}) {
		return e.port.Now()
	}
	first := e.nextOpen(0)
	if first == len(e.endings) {
		return units.Never
	}
	base := e.timeOf(e.endings[first])
	base += firstBatch - e.clock.unix(base)%firstBatch
	earliest.node = 0
	for next := e.nextOpen(placeOf(e.endings, earliest)); next < len(e.endings); {
		end := e.endings[e.endOfBatch(next, first, base)]
		if at := e.timeOf(end); at > past || e.fitsAfter(end) {
			return at
		}
		next = e.nextOpen(placeOf(e.endings, ending{at: end.at, job: end.job + 1}))
	}
	return units.Never
}

// earliest returns the ending at which enough usable nodes have the GPUs for a pod. It sets scanned to the first of them.
func (e *estimator) earliest() ending {
	left, usable := e.least, e.usable
	for i, x := range e.ready.sorted {
		if !has(usable, x.node) {
			continue
		}
		if left == e.least {
			e.scanned = i
		}
		left--
		if left == 0 {
			return x
		}
	}
	return ending{at: units.Never}
}

// has is [fleet.Set.Has] for a set that has a word for every node.
func has(nodes fleet.Set, node int32) bool { return nodes[node>>6]&(1<<(node&63)) != 0 }

// nextOpen returns the place of the first ending on an open node, from some place on.
func (e *estimator) nextOpen(from int) int {
	for open, endings := e.open, e.endings; from < len(endings) && !has(open, endings[from].node); {
		from++
	}
	return from
}

// lastOpen returns the place of the last ending on an open node before some place. There must be one.
func (e *estimator) lastOpen(before int) int {
	for open, endings := e.open, e.endings; !has(open, endings[before-1].node); {
		before--
	}
	return before - 1
}

// endOfBatch returns the place of the last job in the batch that has the job at some place.
//
// A batch is bounded by base plus a span. After each job on an open node, Slurm ends the batch if the very next
// job, wherever it runs, ends past the bound, and then widens the span just enough for that job. So the earlier
// batches need not be worked out: the span is the first to hold the follower of the previous job on an open node.
func (e *estimator) endOfBatch(place, first int, base sim.Time) int {
	span, endings := firstBatch, e.endings
	if place > first {
		previous := e.lastOpen(place)
		follower := previous + 1
		for follower < place && !endings[follower].after(endings[previous]) {
			follower++
		}
		span = e.spanFor(endings[follower].at - base)
	}
	within := place + max(1, placeOf(endings[place:], ending{at: base + span + 1})) - 1
	for within > place && !endings[within].after(endings[within-1]) {
		within-- // to the job's first node
	}
	if last := e.nextOpen(within); last < len(endings) {
		return last
	}
	return e.lastOpen(within)
}

// spanFor returns the first span of a batch that is at least some length.
func (e *estimator) spanFor(least sim.Time) sim.Time {
	switch {
	case least <= firstBatch:
		return firstBatch
	case e.linear > 0:
		return firstBatch + (least-firstBatch+e.linear-1)/e.linear*e.linear
	}
	return firstBatch << bits.Len64(uint64((least-1)/firstBatch))
}

// fitsAfter reports whether the job fits once all up to some ending have gone, and sets chosen.
func (e *estimator) fitsAfter(end ending) bool {
	if e.count == 0 {
		clear(e.roomy)
	}
	e.later = slices.DeleteFunc(e.later, func(x ending) bool { return e.addIfRoomy(x, end) })
	simple := e.need.Simple()
	for sorted := e.ready.sorted; e.scanned < len(sorted) && !sorted[e.scanned].after(end); e.scanned++ {
		x := sorted[e.scanned]
		if !has(e.usable, x.node) {
			continue
		}
		if !simple || !e.ready.suffices(x.node, e.need) {
			x = e.roomAt(x.node, e.need)
		}
		if !e.addIfRoomy(x, end) {
			e.later = append(e.later, x)
		}
	}
	return e.count >= e.least && e.choose(end)
}

func (e *estimator) addIfRoomy(x, end ending) bool {
	if x.after(end) {
		return false
	}
	e.roomy.Add(int(x.node))
	e.count++
	return true
}

// choose sets chosen as of some ending. It takes the jobs off the nodes only if it matters how much room each then has.
func (e *estimator) choose(end ending) bool {
	if rule := e.placed.Placement; rule.IgnoresRoom(e.demand) {
		return e.cluster.ChooseAmong(e.demand, rule, e.roomy, &e.chosen)
	}
	nodes, f := e.roomy, &e.filter
	if len(e.demand.Needs) > 1 {
		nodes = e.open
	}
	f.Avoid = f.Avoid[:0]
	for _, word := range nodes {
		f.Avoid = append(f.Avoid, ^word)
	}
	e.removed = e.removed[:0]
	for id := range nodes.All {
		for _, h := range e.nodes[id].holders {
			if !h.after(end) {
				e.removed = append(e.removed, h.claims()...)
			}
		}
	}
	e.cluster.Give(e.removed)
	defer e.cluster.Take(e.removed)
	return e.placed.Choose(e.demand, f, &e.chosen)
}
