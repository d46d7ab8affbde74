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

	key     []byte
	open    fleet.Set
	trial   []fleet.Claim
	removed []*entry
}

type ending struct {
	at    sim.Time
	node  int
	entry *entry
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
	for x := t.g.deadlines.first; x != nil && sim.Time(x.key) < units.Never; x = x.next() {
		for i := range x.entry.claims {
			t.endings = append(t.endings, ending{x.deadline(t.now), x.entry.claims[i].Node.ID, x.entry})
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
	c := t.g.cluster
	start, base, span := units.Never, sim.Time(-1), firstBatch
	t.removed = t.removed[:0]
	for rest := t.onOpenNodes(t.endings, nil); len(rest) > 0 && start == units.Never; {
		end := rest[0].at
		if base < 0 {
			base = end + firstBatch - t.unix(end)%firstBatch
		} else {
			span = t.widen(span, end-base)
		}
		for ; len(rest) > 0 && rest[0].at <= base+span; rest = t.onOpenNodes(rest, rest[0].entry) {
			c.Give(rest[0].entry.claims)
			t.removed, end = append(t.removed, rest[0].entry), rest[0].at
		}
		if t.choose(d) {
			start = end
		}
	}
	for _, running := range t.removed {
		c.Take(running.claims)
	}
	return start
}

// onOpenNodes skips to the first ending on an open node, of any job but one.
func (t *timetable) onOpenNodes(endings []ending, but *entry) []ending {
	open := t.open
	for i := range endings {
		if open.Has(endings[i].node) && endings[i].entry != but {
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
