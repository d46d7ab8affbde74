package slurm

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A timetable holds the reservations of Slurm's sched/backfill, each for whole nodes.
type timetable struct {
	*Controller
	now sim.Time
	bookings
	postponed

	// taken has the nodes that are reserved during the time for which plan is trying a job.
	taken fleet.Set
	// filter is what Filter returns.
	filter    fleet.Filter
	bounds    map[boundKey]*backfill.LowerBound
	estimator *estimator
	// licenses is nil without bf_licenses.
	licenses licensePlan
	// users, queues and arrays count the jobs that this pass has looked at.
	users  map[string]int
	queues map[*backlog.Queue]int
	arrays map[*backlog.Lane]int
	// planned holds the jobs that have a reservation, under bf_one_resv_per_job.
	planned map[*backlog.Job]bool
}

// A boundKey holds what decides, with a job's length, when enough nodes are unreserved for it.
type boundKey struct {
	usable, queue *fleet.Set
	nodes         int
}

func newTimetable(c *Controller) *timetable {
	t := &timetable{
		Controller: c, estimator: newEstimator(c), bounds: map[boundKey]*backfill.LowerBound{},
		users: map[string]int{}, queues: map[*backlog.Queue]int{}, arrays: map[*backlog.Lane]int{}, planned: map[*backlog.Job]bool{},
	}
	if c.Licenses {
		t.licenses = licensePlan{}
	}
	return t
}

// PlansPastLimit is true of a job that lacks only licences, under bf_licenses.
func (t *timetable) PlansPastLimit(j *backlog.Job) bool {
	return t.Licenses && !slices.ContainsFunc(j.Lane.Charges, func(c limits.Charge) bool {
		return !c.IsLicense() && limits.Charges{c}.Full([2]int64{}) != nil
	})
}

// Reset implements [backfill.Reservations].
func (t *timetable) Reset() {
	t.catchUp(t.blocked)
	t.blocked, t.turns, t.holesOf = 0, 0, nil
	clear(t.users)
	clear(t.queues)
	clear(t.arrays)
	clear(t.planned)
	t.now = t.Backlog.Port.Now()
	t.reset(t.now, len(t.Backlog.Cluster.Nodes()))
	t.taken = append(t.taken[:0], t.at(0)...)
	if t.Licenses {
		t.licenses.reset(&t.Placed.Deadlines, t.now)
	}
	if first := t.Placed.Deadlines.First; first != nil {
		t.changesAt(placed.Deadline(first, t.now)) // a job may overrun
	}
}

// changesAt notes a time from which a pass might plan otherwise, though nothing has happened.
func (t *timetable) changesAt(at sim.Time) { t.backfillFrom = min(t.backfillFrom, max(at, t.now+1)) }

// Considers applies bf_max_job_array_resv, bf_max_job_user and bf_max_job_part.
func (t *timetable) Considers(j *backlog.Job) bool {
	if !t.isQueued(j) || j.Lane.Array.Name != "" && t.arrays[j.Lane] >= max(1, t.MaxArrayResv) {
		return false
	}
	return admits(t.users, j.Lane.Owner.User, t.MaxJobUser) && admits(t.queues, j.Lane.Queue, t.MaxJobPart)
}

// ConsidersAll implements [backfill.Reservations].
func (t *timetable) ConsidersAll(l *backlog.Lane) bool {
	return t.MaxJobUser == 0 && t.MaxJobPart == 0 && l.Array.Name == "" && l.Group.Reservation == nil
}

// admits counts a job, and reports whether it is within most; 0 is no limit.
func admits[K comparable](counts map[K]int, key K, most int) bool {
	if most > 0 {
		counts[key]++
	}
	return most == 0 || counts[key] <= most
}

// Filter avoids the nodes that are reserved at any time up to the job's deadline, and all if its licences are.
func (t *timetable) Filter(j *backlog.Job) *fleet.Filter {
	f := t.FilterFor(j.Demand(), j.Length)
	if t.licenses.shortUntil(j, t.now, t.now+j.Length) > 0 {
		f.Avoid = t.Backlog.Cluster.OpenNodes()
	}
	return f
}

// FilterFor implements [backfill.Reservations].
func (t *timetable) FilterFor(_ *fleet.Demand, length sim.Time) *fleet.Filter {
	t.filter.Avoid = t.reservedBy(t.now + length)
	return &t.filter
}

// Blocked counts the jobs that do not start, and the tasks of each array among them.
func (t *timetable) Blocked(j *backlog.Job) {
	t.blocked++
	if j.Lane.Array.Name != "" {
		t.arrays[j.Lane]++
	}
}

// Reserve plans a job as if at its turn in the pass, before the jobs behind it started.
func (t *timetable) Reserve(j *backlog.Job) (booked bool) {
	t.rewind()
	booked = t.OneResvPerJob && t.planned[j.Main()] || t.plan(j)
	t.replay()
	if t.OneResvPerJob {
		t.planned[j.Main()] = booked
	}
	t.turns++
	t.catchUp(t.turns)
	return booked
}

// plan follows _attempt_backfill in backfill.c. From each time at which a node comes free, it asks when the job
// could start on the unreserved nodes, and takes the first answer that comes before the next such time.
func (t *timetable) plan(j *backlog.Job) bool {
	if after := t.times.At(t.now+j.Length) + 1; after < len(t.times) {
		t.changesAt(t.times[after] - j.Length) // from then on it would run into that step
	}
	t.estimator.begin(j)
	for step, from := t.earliestRoom(j); ; step, from = t.firstRoom(j, step, from) {
		if from > t.now+t.Window {
			t.changesAt(from - t.Window)
			return false
		}
		resume, opening := t.heedReservations(j, from)
		resume = max(resume, t.licenses.shortUntil(j, from, from+j.Length))
		if resume > from {
			step, from = t.times.At(resume), resume
			continue
		}
		next, later := t.nextFree(*j.Lane.Queue.Usable, step)
		start := max(from, t.estimator.expectedStart(t.taken, min(opening, later)))
		switch {
		case opening < min(later, start):
			step, from = t.times.At(opening), opening
		case later < start:
			step, from = next, later
		case start == units.Never:
			return false
		case start > t.now+t.Window:
			t.changesAt(start - t.Window)
			return false
		case t.bookChosen(j, t.roundDown(start), t.roundDown(start+j.Length)):
			return true
		default: // a chosen node is reserved before the job would end
			from = max(start, from+units.Second)
			step = t.times.At(from)
		}
	}
}

// heedReservations adds to taken the nodes that the cluster's reservations keep from a job that starts
// at some time. It returns the end of any that takes the whole queue, and when else to try (job_test_resv).
func (t *timetable) heedReservations(j *backlog.Job, from sim.Time) (resume, opening sim.Time) {
	cluster, access, usable := t.Backlog.Cluster, j.Lane.Class.Access, *j.Lane.Queue.Usable
	resume, opening = from, units.Never
	if !t.Backlog.Reserved || j.Lane.Endless {
		return resume, opening
	}
	t.taken = cluster.Barred(access, from, from+j.Length, t.taken)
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
	key := boundKey{j.Demand().Needs[0].Nodes(), j.Lane.Queue.Usable, nodesOf(j.Demand())}
	bound := t.bounds[key]
	if bound == nil {
		bound = &backfill.LowerBound{}
		t.bounds[key] = bound
	}
	earliest := max(t.now, bound.Earliest(t.Backlog.Passes, j.Length))
	step, from = t.firstRoom(j, t.times.At(earliest), earliest)
	if from > earliest {
		bound.Note(j.Length, from)
	}
	return step, from
}

// firstRoom returns from, which lies in a step, or else the first later time at
// which a node comes free, that leaves enough nodes unreserved for all of a job's
// length. It sets taken to the others.
func (t *timetable) firstRoom(j *backlog.Job, step int, from sim.Time) (int, sim.Time) {
	usable, nodes := *j.Demand().Needs[0].Nodes(), nodesOf(j.Demand())
	for from <= t.now+t.Window {
		t.during(step, from+j.Length, t.taken)
		if usable.HasBeyond(t.taken, nodes) {
			break
		}
		step, from = t.nextFree(*j.Lane.Queue.Usable, t.lastCrowded(step, from+j.Length, usable, nodes))
	}
	return step, from
}

// nodesOf returns the fewest nodes that a job's largest pods can have.
func nodesOf(d *fleet.Demand) int {
	if d.PodPerNode {
		return d.Needs[0].Pods
	}
	return 1
}

func (t *timetable) roundDown(at sim.Time) sim.Time {
	if at >= units.Never {
		return units.Never
	}
	return at - t.clock.unix(at)%t.Resolution
}

// bookChosen reserves the chosen nodes from one time to another, unless any is reserved then.
func (t *timetable) bookChosen(j *backlog.Job, from, to sim.Time) bool {
	t.changesAt(from)
	from = max(from, t.now)
	if to <= from {
		return true
	}
	// Its start may have been rounded down to before the end of the job whose licences it takes.
	if from+t.Resolution < to && t.licenses.shortUntil(j, from+t.Resolution, to) > 0 || !t.book(t.estimator.chosen, from, to) {
		return false
	}
	t.licenses.book(j, from, to)
	return true
}
