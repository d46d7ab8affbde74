package slurm

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// postponed lets a pass put plans off. Most blocked jobs could never reserve the nodes that a later job fits now;
// one that could is its rival. A plan is made only for a rival or a job ahead of one, and then without the
// jobs that have started in between.
type postponed struct {
	// blocked counts the jobs that this pass has gone past, and turns those of them that it has tried to plan.
	blocked, turns int
	// starts lists the jobs that the estimator has yet to hear of.
	starts []start

	// holes are the nodes that have room for a pod of one job, and are not reserved before its end.
	holes   fleet.Set
	holesOf *backlog.Job
	// allHoles is false if some are left out, as they cannot matter to where the job goes.
	allHoles bool
	gaps     []gap
	// harmless counts the last blocked jobs, which are known not to reserve those holes.
	harmless int
}

// A start is a job that the pass started, after so many blocked ones.
type start struct {
	job   *backlog.Job
	after int
}

// A gap is the longest time between some hole's having the GPUs of a readiness and its first reservation.
type gap struct {
	*readiness
	length sim.Time
}

// Add implements [placed.Planner].
func (t *timetable) Add(j *backlog.Job) {
	t.starts = append(t.starts, start{j, t.blocked})
	t.catchUp(t.turns)
}

// Drop implements [placed.Planner].
func (t *timetable) Drop(j *backlog.Job) {
	t.catchUp(t.blocked)
	t.estimator.drop(j)
}

// catchUp tells the estimator of the starts that came after at most so many blocked jobs.
func (t *timetable) catchUp(blocked int) {
	done := 0
	for ; done < len(t.starts) && t.starts[done].after <= blocked; done++ {
		j := t.starts[done].job
		t.estimator.add(j)
		if t.now == t.Backlog.Port.Now() {
			t.licenses.book(j, t.now, placed.Deadline(&j.Item, t.now))
		}
	}
	t.starts = slices.Delete(t.starts, 0, done)
}

// rewind frees the nodes of the jobs that the estimator has not heard of, until replay takes them again.
func (t *timetable) rewind() {
	for _, s := range t.starts {
		t.Backlog.Cluster.Give(s.job.Claims)
	}
}

func (t *timetable) replay() {
	for _, s := range t.starts {
		t.Backlog.Cluster.Take(s.job.Claims)
	}
}

// AnyRival implements [backfill.Reservations].
func (t *timetable) AnyRival(j *backlog.Job, f *fleet.Filter, blocked []*backlog.Job) bool {
	if t.Licenses {
		return true
	}
	t.findHoles(j, f)
	t.gaps = t.gaps[:0]
	t.rewind()
	for t.harmless < len(blocked) && !t.isRival(blocked[len(blocked)-1-t.harmless], j) {
		t.harmless++
	}
	t.replay()
	return t.harmless < len(blocked)
}

// findHoles brings holes up to date. For one job, the filter only gets narrower from call to call.
func (t *timetable) findHoles(j *backlog.Job, f *fleet.Filter) {
	if t.holesOf != j || !t.allHoles && t.holes.Meets(f.Avoid) {
		t.holesOf, t.harmless = j, 0
		t.allHoles = t.Backlog.Cluster.Deciding(j.Demand(), t.Placed.Placement, f, &t.holes)
	}
	for i := range t.holes {
		t.holes[i] &^= f.Avoid.Word(i)
	}
}

// isRival reports whether a blocked job might reserve one of j's holes from before j's end. The hole must have its
// GPUs by then, and the job must end before the hole's first reservation. Times are rounded down by up to Resolution.
func (t *timetable) isRival(blocked, j *backlog.Job) bool {
	if blocked.Main() == j.Main() {
		return true // its plan cannot be made once it has started
	}
	if !blocked.Lane.Nodes.Meets(t.holes) {
		return false
	}
	need, pods := smallestPods(blocked.Demand())
	ready, by := t.estimator.viewOf(blocked).readiness(need), t.now+j.Length+t.Resolution
	if pods > len(ready.sorted) || ready.sorted[pods-1].at > by {
		return false
	}
	at := slices.IndexFunc(t.gaps, func(g gap) bool { return g.readiness == ready })
	if at < 0 {
		longest := -units.Never
		for id := range t.holes.All {
			if from := max(t.now, ready.byNode[id].at); from <= by {
				longest = max(longest, t.firstReserved[id]-from)
			}
		}
		at, t.gaps = len(t.gaps), append(t.gaps, gap{ready, longest})
	}
	return min(blocked.Length, units.Never/2)-t.Resolution <= t.gaps[at].length
}
