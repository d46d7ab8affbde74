package sim

import "fmt"

// dependencies links jobs by their indexes. It is nil when no job has any.
type dependencies struct {
	indexOf map[string]int
	// waiters lists the submitted jobs that wait for each job.
	waiters map[int][]waiter
}

// A waiter keeps the job's index, since a cancelled job's task is reused.
type waiter struct {
	task  *Task
	index int
}

func newDependencies(jobs []Job) (*dependencies, error) {
	d := &dependencies{indexOf: make(map[string]int, len(jobs)), waiters: map[int][]waiter{}}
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
	for _, id := range t.Details.After {
		if first := e.dependencies.indexOf[id]; !e.result.Records[first].Outcome.Ended() {
			e.dependencies.waiters[first] = append(e.dependencies.waiters[first], waiter{t, t.index})
			t.blockers++
		}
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

func (e *engine) releaseDependents(ended *Task) {
	for _, w := range e.dependencies.waiters[ended.index] {
		if t := w.task; t.index == w.index && t.phase == blocked {
			if t.blockers--; t.blockers == 0 {
				e.setEligible(t)
			}
		}
	}
	delete(e.dependencies.waiters, ended.index)
}

// unfinished lists the jobs that a blocked task still waits for.
func (e *engine) unfinished(t *Task) []int {
	var jobs []int
	for _, id := range t.More().After {
		if first := e.dependencies.indexOf[id]; !e.result.Records[first].Outcome.Ended() {
			jobs = append(jobs, first)
		}
	}
	return jobs
}
