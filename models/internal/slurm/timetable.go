package slurm

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A timetable holds the reservations of Slurm's sched/backfill, each for whole nodes.
type timetable struct {
	*Controller
	now sim.Time
	// From times[i] on, the nodes in reserved[i] are reserved.
	times    backfill.Steps
	reserved []fleet.Set
	unused   []fleet.Set

	clear     fleet.Filter
	bounds    []backfill.LowerBound
	estimator estimator
	// users, queues and arrays count the jobs that this pass has looked at.
	users  map[string]int
	queues map[*backlog.Queue]int
	arrays map[*backlog.Lane]int
	// planned holds the jobs that have a reservation, under bf_one_resv_per_job.
	planned map[*backlog.Job]bool
}

func newTimetable(c *Controller) *timetable {
	return &timetable{
		Controller: c, estimator: estimator{Controller: c, known: map[question]answer{}},
		users: map[string]int{}, queues: map[*backlog.Queue]int{}, arrays: map[*backlog.Lane]int{}, planned: map[*backlog.Job]bool{},
	}
}

func (t *timetable) Reset() {
	clear(t.users)
	clear(t.queues)
	clear(t.arrays)
	clear(t.planned)
	t.now, t.unused = t.Backlog.Port.Now(), append(t.unused, t.reserved...)
	t.times, t.reserved = append(t.times[:0], t.now), append(t.reserved[:0], t.copyOf(nil))
	if first := t.Placed.Deadlines.First; first != nil {
		t.changesAt(placed.Deadline(first, t.now)) // a job may overrun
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

func (t *timetable) Considers(j *backlog.Job) bool {
	if !t.isQueued(j) || j.Lane.Array.Name != "" && t.arrays[j.Lane] >= max(1, t.MaxArrayResv) {
		return false
	}
	return admits(t.users, j.Lane.Owner.User, t.MaxJobUser) && admits(t.queues, j.Lane.Queue, t.MaxJobPart)
}

// admits counts a job, and reports whether it is within most; 0 is no limit.
func admits[K comparable](counts map[K]int, key K, most int) bool {
	if most > 0 {
		counts[key]++
	}
	return most == 0 || counts[key] <= most
}

// Filter avoids the nodes that are reserved at any time up to the job's deadline.
func (t *timetable) Filter(j *backlog.Job) *fleet.Filter {
	t.clear.Avoid = t.clear.Avoid[:0]
	for i := 0; i < len(t.times) && t.times[i] <= t.now+j.Length; i++ {
		t.clear.Avoid.Merge(t.reserved[i])
	}
	return &t.clear
}

// nextFree returns the first step after a given one at which a reserved node of
// a queue comes free, and its time.
func (t *timetable) nextFree(q *backlog.Queue, after int) (int, sim.Time) {
	for i := after + 1; i < len(t.times); i++ {
		if t.reserved[i-1].MeetsBeyond(*q.Usable, t.reserved[i]) {
			return i, t.times[i]
		}
	}
	return len(t.times), units.Never
}

// Blocked counts the tasks of each array that do not start.
func (t *timetable) Blocked(j *backlog.Job) {
	if j.Lane.Array.Name != "" {
		t.arrays[j.Lane]++
	}
}

func (t *timetable) Reserve(j *backlog.Job) bool {
	if !t.OneResvPerJob {
		return t.plan(j)
	}
	t.planned[j.Main()] = t.planned[j.Main()] || t.plan(j)
	return t.planned[j.Main()]
}

func (t *timetable) plan(j *backlog.Job) bool {
	if after := t.times.At(t.now+j.Length) + 1; after < len(t.times) {
		t.changesAt(t.times[after] - j.Length)
	}
	for step, from := t.earliestRoom(j); ; step, from = t.firstRoom(j, step, from) {
		if from > t.now+t.Window {
			t.changesAt(from - t.Window)
			return false
		}
		resume, opening := t.heedReservations(j, from)
		if resume > from {
			step, from = t.times.At(resume), resume
			continue
		}
		start := max(from, t.estimator.expectedStart(j, &t.clear))
		switch next, later := t.nextFree(j.Lane.Queue, step); {
		case opening < min(later, start):
			step, from = t.times.At(opening), opening
		case later < start:
			step, from = next, later
		case start == units.Never:
			return false
		case start > t.now+t.Window:
			t.changesAt(start - t.Window)
			return false
		case t.book(t.roundDown(start), t.roundDown(start+j.Length)):
			return true
		default:
			from = max(start, from+units.Second)
			step = t.times.At(from)
		}
	}
}

// heedReservations adds to clear the nodes that the cluster's reservations keep from a job that starts
// at some time. It returns the end of any that takes the whole queue, and when else to try (job_test_resv).
func (t *timetable) heedReservations(j *backlog.Job, from sim.Time) (resume, opening sim.Time) {
	cluster, access, usable := t.Backlog.Cluster, j.Lane.Class.Access, *j.Lane.Queue.Usable
	if resume, opening = from, units.Never; !t.Backlog.Reserved || j.Lane.Endless {
		return resume, opening
	}
	t.clear.Avoid = cluster.Barred(access, from, from+j.Length, t.clear.Avoid)
	for w := range cluster.Windows(from, from+j.Length) {
		switch {
		case access.Admits(w.Reservation) || !w.Nodes.Meets(usable):
		case w.All || w.Maint && !usable.HasBeyond(w.Nodes, 1):
			return w.To, opening
		case opening == units.Never:
			opening = t.roundDown(cluster.NextEnd(from)+t.Resolution-1) + units.Second
		}
	}
	return resume, opening
}

// earliestRoom is firstRoom from now on.
func (t *timetable) earliestRoom(j *backlog.Job) (step int, from sim.Time) {
	f := backfill.ByClass(&t.bounds, j.Lane.Class)
	earliest := max(t.now, f.Earliest(t.Backlog.Passes, j.Length))
	step, from = t.firstRoom(j, t.times.At(earliest), earliest)
	if from > earliest {
		f.Note(j.Length, from)
	}
	return step, from
}

// firstRoom returns from, which lies in a step, or else the first later time at
// which a node comes free, that leaves enough nodes unreserved for all of a job's
// length. It sets clear to the others. Going back from the job's end lets it skip
// many such times at once.
func (t *timetable) firstRoom(j *backlog.Job, step int, from sim.Time) (int, sim.Time) {
	d := j.Demand()
	usable, needed := *d.Needs[0].Nodes(), 1
	if d.PodPerNode {
		needed = d.Needs[0].Pods
	}
	for last := step; from <= t.now+t.Window; {
		for last = max(last, step); last+1 < len(t.times) && t.times[last+1] <= from+j.Length; {
			last++
		}
		t.clear.Avoid = t.clear.Avoid[:0]
		i := last
		for ; i >= step; i-- {
			t.clear.Avoid.Merge(t.reserved[i])
			if !usable.HasBeyond(t.clear.Avoid, needed) {
				break
			}
		}
		if i < step {
			break
		}
		step, from = t.nextFree(j.Lane.Queue, i)
	}
	return step, from
}

func (t *timetable) roundDown(at sim.Time) sim.Time {
	if at >= units.Never {
		return units.Never
	}
	return at - t.clock.unix(at)%t.Resolution
}

// book reserves the chosen nodes from one time to another, unless any is reserved then.
func (t *timetable) book(from, to sim.Time) bool {
	t.changesAt(from)
	if to <= max(from, t.now) {
		return true
	}
	from = max(from, t.now)
	for i := t.times.At(from); i < len(t.times) && t.times[i] < to; i++ {
		if t.reserved[i].Meets(t.estimator.chosen) {
			return false
		}
	}
	for i, last := t.cut(from), t.cut(to); i < last; i++ {
		t.reserved[i].Merge(t.estimator.chosen)
	}
	return true
}

// cut returns the step that begins at a time, which it makes if need be.
func (t *timetable) cut(at sim.Time) int {
	if at == units.Never {
		return len(t.times)
	}
	i := t.times.At(at)
	if t.times[i] == at {
		return i
	}
	t.times, t.reserved = slices.Insert(t.times, i+1, at), slices.Insert(t.reserved, i+1, t.copyOf(t.reserved[i]))
	return i + 1
}
