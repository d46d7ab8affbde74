package sim

import (
	"fmt"
	"slices"
)

// dependencies links jobs by their indexes. It is nil when no job has any.
type dependencies struct {
	indexOf map[string]int
	// waiters lists the submitted jobs that wait for each job.
	waiters map[int][]waiter
	// singletons lists the submitted jobs of each user and name, from the first that has not ended.
	singletons map[singleton][]waiter
}

type singleton struct{ user, name string }

func singletonOf(t *Task) singleton { return singleton{t.Owner.User, t.More().Singleton} }

// A waiter keeps the job's index, since a cancelled job's task is reused.
type waiter struct {
	task  *Task
	index int
}

func (w waiter) isLive() bool { return w.task.index == w.index && !w.task.outcome.Ended() }

func newDependencies(jobs []Job) (*dependencies, error) {
	d := &dependencies{indexOf: make(map[string]int, len(jobs)), waiters: map[int][]waiter{}, singletons: map[singleton][]waiter{}}
	for i := range jobs {
		d.indexOf[jobs[i].ID] = i
	}
	for i := range jobs {
		for _, id := range jobs[i].More().After {
			if _, known := d.indexOf[id]; !known {
				return nil, fmt.Errorf("job %q is after %q, which is not among the jobs", jobs[i].ID, id)
			}
		}
	}
	return d, nil
}

// block holds a new task if it may not go to the gates yet, and reports that.
func (e *engine) block(t *Task) bool {
	d := e.dependencies
	for _, id := range t.Details.After {
		first := d.indexOf[id]
		if !e.result.Records[first].Outcome.Ended() {
			d.waiters[first] = append(d.waiters[first], waiter{t, t.index})
			t.blockers++
		} else if e.isInvalidatedBy(t, first) {
			t.blockers++
			e.invalidate(t)
		}
	}
	if key := singletonOf(t); key.name != "" {
		if len(d.singletons[key]) > 0 {
			t.blockers++
		}
		d.singletons[key] = append(d.singletons[key], waiter{t, t.index})
	}
	if t.blockers == 0 && t.Details.Eligible <= e.now {
		return false
	}
	t.phase = blocked
	e.hold(t, CauseDependency)
	if t.blockers == 0 {
		e.setEligible(t)
	}
	return true
}

// setEligible has the task enter the gates as an arrival would: after the ends
// of its instant.
func (e *engine) setEligible(t *Task) {
	at := max(t.Details.Eligible, e.now)
	e.lastActive = max(e.lastActive, at)
	e.agenda.set(&t.life, at, rankChange)
}

// isInvalidatedBy reports whether t needed the success of a job that has ended without it.
func (e *engine) isInvalidatedBy(t *Task, ended int) bool {
	return e.result.Records[ended].Outcome != Succeeded && slices.Contains(t.Details.AfterOK, e.jobs[ended].ID)
}

// invalidate deals with a dependency that can never be met (slurm.conf(5), kill_invalid_depend).
func (e *engine) invalidate(t *Task) {
	if t.Details.KillInvalid || e.killsInvalid {
		e.later(t, Cancelled)
	}
}

func (e *engine) unblock(t *Task) {
	t.blockers--
	if t.blockers == 0 {
		e.setEligible(t)
	}
}

func (e *engine) releaseDependents(ended *Task) {
	d := e.dependencies
	for _, w := range d.waiters[ended.index] {
		switch {
		case !w.isLive():
		case e.isInvalidatedBy(w.task, ended.index):
			e.invalidate(w.task)
		default:
			e.unblock(w.task)
		}
	}
	delete(d.waiters, ended.index)

	key := singletonOf(ended)
	namesakes := d.singletons[key]
	if len(namesakes) == 0 || namesakes[0].index != ended.index {
		return
	}
	next := slices.IndexFunc(namesakes, waiter.isLive)
	if next < 0 {
		delete(d.singletons, key)
		return
	}
	d.singletons[key] = namesakes[next:]
	e.unblock(namesakes[next].task)
}

// unfinished lists the jobs that a blocked task still waits for.
func (e *engine) unfinished(t *Task) []int {
	if !t.More().Depends() {
		return nil
	}
	var jobs []int
	for _, id := range t.Details.After {
		first := e.dependencies.indexOf[id]
		if !e.result.Records[first].Outcome.Ended() || e.isInvalidatedBy(t, first) {
			jobs = append(jobs, first)
		}
	}
	if namesakes := e.dependencies.singletons[singletonOf(t)]; len(namesakes) > 0 && namesakes[0].index != t.index {
		jobs = append(jobs, namesakes[0].index)
	}
	return jobs
}
