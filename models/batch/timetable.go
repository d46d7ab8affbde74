package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A timetable holds the reservations of Slurm's sched/backfill, each for whole nodes.
type timetable struct {
	*slurm
	now sim.Time
	// From times[i] on, the nodes in reserved[i] are reserved.
	times    steps
	reserved []fleet.Set
	unused   []fleet.Set

	clear fleet.Filter
	outlook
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

func (t *timetable) copyOf(set fleet.Set) fleet.Set {
	var spare fleet.Set
	if last := len(t.unused) - 1; last >= 0 {
		spare, t.unused = t.unused[last][:0], t.unused[:last]
	}
	return append(spare, set...)
}

func (t *timetable) considers(e *entry) bool {
	return e.lane.tested.admits(t.g.passes, t.MaxJobUser) && e.lane.queue.tested.admits(t.g.passes, t.MaxJobPart)
}

// filter avoids the nodes that are reserved at any time up to the job's deadline.
func (t *timetable) filter(e *entry) *fleet.Filter {
	t.clear.Avoid = t.clear.Avoid[:0]
	for i := 0; i < len(t.times) && t.times[i] <= t.now+e.length; i++ {
		t.clear.Avoid.Merge(t.reserved[i])
	}
	return &t.clear
}

// nextFree returns the first step after a given one at which a reserved node of
// a queue comes free, and its time.
func (t *timetable) nextFree(q *queue, after int) (int, sim.Time) {
	for i := after + 1; i < len(t.times); i++ {
		if t.reserved[i-1].MeetsBeyond(*q.nodes, t.reserved[i]) {
			return i, t.times[i]
		}
	}
	return len(t.times), units.Never
}

func (t *timetable) reserve(e *entry) bool {
	if after := t.times.at(t.now+e.length) + 1; after < len(t.times) {
		t.changesAt(t.times[after] - e.length)
	}
	for step, from := t.earliestRoom(e); ; step, from = t.firstRoom(e, step, from) {
		if from > t.now+t.Window {
			t.changesAt(from - t.Window)
			return false
		}
		start := max(from, t.expectedStart(e))
		switch next, later := t.nextFree(e.lane.queue, step); {
		case later < start:
			step, from = next, later
		case start == units.Never:
			return false
		case start > t.now+t.Window:
			t.changesAt(start - t.Window)
			return false
		case t.book(t.roundDown(start), t.roundDown(start+e.length)):
			return true
		default:
			from = max(start, from+units.Second)
			step = t.times.at(from)
		}
	}
}

// earliestRoom is firstRoom from now on.
func (t *timetable) earliestRoom(e *entry) (step int, from sim.Time) {
	f := &e.lane.class.frontier
	earliest := max(t.now, f.earliest(t.g.passes, e.length))
	if step, from = t.firstRoom(e, t.times.at(earliest), earliest); from > earliest {
		f.note(e.length, from)
	}
	return step, from
}

// firstRoom returns from, which lies in a step, or else the first later time at
// which a node comes free, that leaves enough nodes unreserved for all of a job's
// length. It sets clear to the others. Going back from the job's end lets it skip
// many such times at once.
func (t *timetable) firstRoom(e *entry, step int, from sim.Time) (int, sim.Time) {
	d := e.lane.class.demand
	usable, needed := *d.Needs[0].Nodes(), 1
	if d.PodPerNode {
		needed = d.Needs[0].Pods
	}
	for last := step; from <= t.now+t.Window; {
		for last = max(last, step); last+1 < len(t.times) && t.times[last+1] <= from+e.length; {
			last++
		}
		t.clear.Avoid = t.clear.Avoid[:0]
		i := last
		for ; i >= step; i-- {
			if t.clear.Avoid.Merge(t.reserved[i]); !usable.HasBeyond(t.clear.Avoid, needed) {
				break
			}
		}
		if i < step {
			break
		}
		step, from = t.nextFree(e.lane.queue, i)
	}
	return step, from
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
	for i := t.times.at(from); i < len(t.times) && t.times[i] < to; i++ {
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
	i := t.times.at(at)
	if t.times[i] == at {
		return i
	}
	t.times, t.reserved = slices.Insert(t.times, i+1, at), slices.Insert(t.reserved, i+1, t.copyOf(t.reserved[i]))
	return i + 1
}
