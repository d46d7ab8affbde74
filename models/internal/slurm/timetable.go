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

	// clear avoids the nodes that are reserved for the job at hand.
	clear, filter fleet.Filter
	bounds        map[boundKey]*backfill.LowerBound
	estimator     *estimator
	// licenses is nil without bf_licenses.
	licenses licensePlan
	// users, queues and arrays count the jobs that this pass has looked at.
	users  map[string]int
	queues map[*backlog.Queue]int
	arrays map[*backlog.Lane]int
	// planned holds the jobs that have a reservation, under bf_one_resv_per_job.
	planned map[*backlog.Job]bool
}

// A boundKey holds all but its length that decides when enough nodes are unreserved for a job.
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

func (t *timetable) Reset() {
	t.catchUp(t.blocked)
	t.blocked, t.made, t.holesOf = 0, 0, nil
	clear(t.users)
	clear(t.queues)
	clear(t.arrays)
	clear(t.planned)
	t.now = t.Backlog.Port.Now()
	t.reset(t.now, len(t.Backlog.Cluster.Nodes()))
	t.clear.Avoid = append(t.clear.Avoid[:0], t.at(0)...)
	if t.Licenses {
		t.licenses.reset(&t.Placed.Deadlines, t.now)
	}
	if first := t.Placed.Deadlines.First; first != nil {
		t.changesAt(placed.Deadline(first, t.now)) // a job may overrun
	}
}

// changesAt notes a time from which a pass might plan otherwise, though nothing has happened.
func (t *timetable) changesAt(at sim.Time) { t.backfillFrom = min(t.backfillFrom, max(at, t.now+1)) }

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

func (t *timetable) Reserve(j *backlog.Job) (booked bool) {
	t.rewind()
	booked = t.OneResvPerJob && t.planned[j.Main()] || t.plan(j)
	t.replay()
	if t.OneResvPerJob {
		t.planned[j.Main()] = booked
	}
	t.made++
	t.catchUp(t.made)
	return booked
}

func (t *timetable) plan(j *backlog.Job) bool {
	if after := t.times.At(t.now+j.Length) + 1; after < len(t.times) {
		t.changesAt(t.times[after] - j.Length)
	}
	t.estimator.begin(j)
	for step, from := t.earliestRoom(j); ; step, from = t.firstRoom(j, step, from) {
		if from > t.now+t.Window {
			t.changesAt(from - t.Window)
			return false
		}
		resume, opening := t.heedReservations(j, from)
		if resume = max(resume, t.licenses.shortUntil(j, from, from+j.Length)); resume > from {
			step, from = t.times.At(resume), resume
			continue
		}
		next, later := t.nextFree(*j.Lane.Queue.Usable, step)
		switch start := max(from, t.estimator.expectedStart(t.clear.Avoid, min(opening, later))); {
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
	key := boundKey{j.Demand().Needs[0].Nodes(), j.Lane.Queue.Usable, nodesOf(j.Demand())}
	f := t.bounds[key]
	if f == nil {
		f = &backfill.LowerBound{}
		t.bounds[key] = f
	}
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
	usable, nodes := *j.Demand().Needs[0].Nodes(), nodesOf(j.Demand())
	for from <= t.now+t.Window {
		t.during(step, from+j.Length, t.clear.Avoid)
		if usable.HasBeyond(t.clear.Avoid, nodes) {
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
	if from = max(from, t.now); to <= from {
		return true
	}
	// Its start may have been rounded down to before the end of the job whose licences it takes.
	if from+t.Resolution < to && t.licenses.shortUntil(j, from+t.Resolution, to) > 0 || !t.book(t.estimator.chosen, from, to) {
		return false
	}
	t.licenses.book(j, from, to)
	return true
}
