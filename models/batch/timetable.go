package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// firstBatch is the span of the first group of running jobs that Slurm takes
// away when it looks for a job's start.
const firstBatch = 30 * units.Second

// A timetable holds the reservations of Slurm's sched/backfill, each for whole nodes.
type timetable struct {
	*slurm
	now sim.Time
	// From times[i] on, the nodes in reserved[i] are reserved.
	times    []sim.Time
	reserved []nodes.Set
	unused   []nodes.Set

	clear   nodes.Filter
	chosen  nodes.Set
	trial   []nodes.Claim
	removed []*entry
}

func (t *timetable) reset() {
	t.now, t.unused = t.g.port.Now(), append(t.unused, t.reserved...)
	t.times, t.reserved = append(t.times[:0], t.now), append(t.reserved[:0], t.copyOf(nil))
	if first := t.g.deadlines.first; first != nil {
		t.changesAt(first.deadline(t.now)) // a job may overrun
	}
}

// changesAt notes a time from which a pass might plan otherwise, though nothing has happened.
func (t *timetable) changesAt(at sim.Time) { t.backfillFrom = min(t.backfillFrom, max(at, t.now+1)) }

func (t *timetable) copyOf(set nodes.Set) nodes.Set {
	var spare nodes.Set
	if last := len(t.unused) - 1; last >= 0 {
		spare, t.unused = t.unused[last][:0], t.unused[:last]
	}
	return append(spare, set...)
}

func (t *timetable) considers(e *entry) bool {
	return e.lane.tested.admits(t.g.passes, t.MaxJobUser) && e.lane.queue.tested.admits(t.g.passes, t.MaxJobPart)
}

func (t *timetable) filter(e *entry) *nodes.Filter {
	t.avoid(t.now, t.now+e.length)
	return &t.clear
}

// avoid sets clear to the nodes reserved at any time from one time to another,
// both included. It returns the first step after those.
func (t *timetable) avoid(from, to sim.Time) int {
	t.clear.Avoid = t.clear.Avoid[:0]
	i := t.stepAt(from)
	for ; i < len(t.times) && t.times[i] <= to; i++ {
		t.clear.Avoid.Merge(t.reserved[i])
	}
	return i
}

func (t *timetable) stepAt(at sim.Time) int {
	i, exact := slices.BinarySearch(t.times, at)
	if exact || i == 0 {
		return i
	}
	return i - 1
}

// nextFree returns the first time after from at which a reserved node of a queue comes free.
func (t *timetable) nextFree(q *queue, from sim.Time) sim.Time {
	for i := t.stepAt(from); i+1 < len(t.times); i++ {
		if t.reserved[i].MeetsBeyond(*q.nodes, t.reserved[i+1]) {
			return t.times[i+1]
		}
	}
	return units.Never
}

func (t *timetable) reserve(e *entry) bool {
	for from := t.now; from <= t.now+t.Window; {
		if after := t.avoid(from, from+e.length); from == t.now && after < len(t.times) {
			t.changesAt(t.times[after] - e.length)
		}
		later, start := t.nextFree(e.lane.queue, from), max(from, t.expectedStart(e))
		switch {
		case later < start:
			from = later
		case start == units.Never:
			return false
		case start > t.now+t.Window:
			t.changesAt(start - t.Window)
			return false
		case t.book(t.roundDown(start), t.roundDown(start+e.length)):
			return true
		default:
			from = max(start, from+units.Second)
		}
		if from > t.now+t.Window {
			t.changesAt(from - t.Window)
		}
	}
	return false
}

// expectedStart returns when a job could start on the nodes that clear allows, and
// sets chosen to its nodes. It takes running jobs away in batches that double in
// span, so its answer is often later than the earliest start.
func (t *timetable) expectedStart(e *entry) sim.Time {
	d, c := e.lane.class.demand, t.g.cluster
	if t.choose(d) {
		return t.now
	}
	start, base, span := units.Never, sim.Time(-1), firstBatch
	t.removed = t.removed[:0]
	for x := t.nextRunning(t.g.deadlines.first, e); x != nil && start == units.Never; {
		end := x.deadline(t.now)
		if base < 0 {
			base = end + firstBatch - t.unix(end)%firstBatch
		} else {
			span = t.widen(span, end-base)
		}
		for ; x != nil && x.deadline(t.now) <= base+span; x = t.nextRunning(x.next(), e) {
			c.Give(x.entry.claims)
			t.removed, end = append(t.removed, x.entry), x.deadline(t.now)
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

// widen grows a batch's span once, and then until it is at least some length.
func (t *timetable) widen(span, least sim.Time) sim.Time {
	if step := t.WindowLinear; step > 0 {
		return span + max(1, (least-span+step-1)/step)*step
	}
	for span *= 2; span < least; span *= 2 {
	}
	return span
}

// nextRunning returns the first job from x on that will end and is on a node of e's queue that clear allows.
func (t *timetable) nextRunning(x *item, e *entry) *item {
	for ; x != nil && sim.Time(x.key) < units.Never; x = x.next() {
		for i := range x.entry.claims {
			if id := x.entry.claims[i].Node.ID; e.lane.queue.nodes.Has(id) && !t.clear.Avoid.Has(id) {
				return x
			}
		}
	}
	return nil
}

func (t *timetable) choose(d *nodes.Demand) (fits bool) {
	t.trial, fits = t.g.cluster.Place(d, t.g.placement, &t.clear, t.trial[:0])
	t.g.cluster.Give(t.trial)
	t.chosen = nodesOf(t.trial, t.chosen[:0])
	return fits
}

// unix returns the wall clock, which is never taken to be before 1970.
func (t *timetable) unix(at sim.Time) sim.Time {
	return at + sim.Time(max(0, t.g.setup.Origin.UnixMicro()))
}

func (t *timetable) roundDown(at sim.Time) sim.Time {
	if at >= units.Never {
		return units.Never
	}
	return at - t.unix(at)%t.Resolution
}

// book reserves the chosen nodes from one time to another, unless any is reserved then.
func (t *timetable) book(from, to sim.Time) bool {
	if t.changesAt(from); to <= max(from, t.now) {
		return true
	}
	from = max(from, t.now)
	for i := t.stepAt(from); i < len(t.times) && t.times[i] < to; i++ {
		if t.reserved[i].Meets(t.chosen) {
			return false
		}
	}
	for i, last := t.cut(from), t.cut(to); i < last; i++ {
		t.reserved[i].Merge(t.chosen)
	}
	return true
}

// cut returns the step that begins at a time, which it makes if need be.
func (t *timetable) cut(at sim.Time) int {
	if at == units.Never {
		return len(t.times)
	}
	i := t.stepAt(at)
	if t.times[i] == at {
		return i
	}
	t.times, t.reserved = slices.Insert(t.times, i+1, at), slices.Insert(t.reserved, i+1, t.copyOf(t.reserved[i]))
	return i + 1
}
