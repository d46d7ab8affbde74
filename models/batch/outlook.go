package batch

import (
	"encoding/binary"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// firstBatch is the span of the first group of running jobs that Slurm takes
// away when it looks for a job's start.
const firstBatch = 30 * units.Second

// An outlook works out when and where a job would start as running jobs reach
// their limits, and remembers its answers while those jobs stay the same.
type outlook struct {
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
	key            []byte
	open           fleet.Set
	trial, removed []fleet.Claim
	latest         []int
}

// An ending is the deadline of one claim.
type ending struct {
	at    sim.Time
	node  int
	claim *fleet.Claim
	// gpus is what its node then has free, and previous the place of the node's ending before it, or -1.
	gpus     int64
	previous int
}

// A question is about a class of jobs and a set of nodes.
type question struct {
	class *class
	nodes string
}

// An answer has its nodes in that part of outlook.answered.
type answer struct {
	start    sim.Time
	from, to int
}

func (t *timetable) takeStock() {
	if t.takenAt == t.now && t.version == t.g.version {
		return
	}
	t.takenAt, t.version, t.endings, t.answered = t.now, t.g.version, t.endings[:0], t.answered[:0]
	t.latest = t.latest[:0]
	for range t.g.cluster.Nodes() {
		t.latest = append(t.latest, -1)
	}
	for x := t.g.deadlines.first; x != nil && sim.Time(x.key) < units.Never; x = x.next() {
		for i := range x.entry.claims {
			claim := &x.entry.claims[i]
			id, gpus := claim.Node.ID, claim.Node.Free()[0]
			if t.latest[id] >= 0 {
				gpus = t.endings[t.latest[id]].gpus
			}
			gpus += claim.Need.Amounts[0] * int64(claim.Pods)
			t.endings = append(t.endings, ending{x.deadline(t.now), id, claim, gpus, t.latest[id]})
			t.latest[id] = len(t.endings) - 1
		}
	}
	clear(t.known)
}

// expectedStart returns when a job could start on the nodes that clear allows, and sets chosen.
func (t *timetable) expectedStart(e *entry) sim.Time {
	t.takeStock()
	t.open, t.key = append(t.open[:0], *e.lane.queue.nodes...), t.key[:0]
	for i := range t.open {
		if i < len(t.clear.Avoid) {
			t.open[i] &^= t.clear.Avoid[i]
		}
		t.key = binary.AppendUvarint(t.key, t.open[i])
	}
	c := e.lane.class
	a, ok := t.known[question{c, string(t.key)}]
	if !ok {
		a = answer{start: t.lookAhead(c.demand), from: len(t.answered)}
		t.answered = append(t.answered, t.chosen...)
		a.to = len(t.answered)
		t.known[question{c, string(t.key)}] = a
	}
	t.chosen = append(t.chosen[:0], t.answered[a.from:a.to]...)
	return a.start
}

// lookAhead takes the jobs on the open nodes away in batches that double in span,
// so its answer is often later than the earliest start.
func (t *timetable) lookAhead(d *fleet.Demand) sim.Time {
	if t.choose(d) {
		return t.now
	}
	c, smallestPod := t.g.cluster, d.Needs[len(d.Needs)-1].Amounts[0]
	start, base, span := units.Never, sim.Time(-1), firstBatch
	t.removed = t.removed[:0]
	for rest := t.onOpenNodes(t.endings); len(rest) > 0 && start == units.Never; {
		end := rest[0].at
		if base < 0 {
			base = end + firstBatch - t.unix(end)%firstBatch
		} else {
			span = t.widen(span, end-base)
		}
		before := len(t.removed)
		for ; len(rest) > 0 && rest[0].at <= base+span; rest = t.onOpenNodes(rest[1:]) {
			if end = rest[0].at; rest[0].gpus >= smallestPod {
				t.remove(&rest[0], smallestPod)
			}
		}
		if c.Give(t.removed[before:]); len(t.removed) > before && t.choose(d) {
			start = end
		}
	}
	c.Take(t.removed)
	return start
}

// remove lists a claim to be taken away, with the earlier ones on its node that
// were left in place because their ends freed too few GPUs to matter.
func (t *timetable) remove(x *ending, enough int64) {
	t.removed = append(t.removed, *x.claim)
	for i := x.previous; i >= 0 && t.endings[i].gpus < enough; i = t.endings[i].previous {
		t.removed = append(t.removed, *t.endings[i].claim)
	}
}

// onOpenNodes skips to the first ending on an open node.
func (t *timetable) onOpenNodes(endings []ending) []ending {
	open := t.open
	for i := range endings {
		if open.Has(endings[i].node) {
			return endings[i:]
		}
	}
	return nil
}

// widen grows a batch's span once, and then until it is at least some length.
func (t *timetable) widen(span, least sim.Time) sim.Time {
	if step := t.WindowLinear; step > 0 {
		return span + max(1, (least-span+step-1)/step)*step
	}
	for span *= 2; span < least; {
		span *= 2
	}
	return span
}

func (t *timetable) choose(d *fleet.Demand) (fits bool) {
	t.trial, fits = t.g.cluster.Place(d, t.g.placement, &t.clear, t.trial[:0])
	t.g.cluster.Give(t.trial)
	t.chosen = nodesOf(t.trial, t.chosen[:0])
	return fits
}
