package synth

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Resampling replaces a trace with new weeks that are made of its own days.
// Each user draws each day independently, so users overlap in new ways while
// their bursts and times of day stay as they were.
type Resampling struct {
	Weeks int `key:"weeks,short" min:"1" max:"5200"`
}

// Random reports true: each replication draws its own weeks.
func (*Resampling) Random() bool { return true }

// A submitter is a user or, where there are none, an account or a queue.
type submitter struct {
	name string
	// days lists the submitter's jobs on each day of the trace.
	days map[int][]*sim.Job
}

func (r *Resampling) apply(jobs []sim.Job, random sim.Stream) ([]sim.Job, error) {
	first := jobs[0].Submit
	span := jobs[len(jobs)-1].Submit - first
	days := int(nearestDays(span))
	switch {
	case r.Weeks < 1:
		return nil, errors.New("say how many weeks to make, as in resample: 4")
	case days == 0:
		return nil, fmt.Errorf("it draws whole days, and the trace's submits span only %s; use repeat", span.Human())
	}
	submitters := groupBySubmitter(jobs)
	// eachDay visits the draws; the first pass counts, so the limit is met before any copy.
	eachDay := func(visit func(day, from int, jobs []*sim.Job)) {
		for _, s := range submitters {
			draws := random.Key(s.name)
			for day := range 7 * r.Weeks {
				from := likeDay(day, days, draws.Uniform(day))
				visit(day, from, s.days[from])
			}
		}
	}
	if r.Weeks*7*len(submitters) > 20*maxMadeJobs {
		return nil, fmt.Errorf("%d weeks of %d users are too many to draw; make fewer weeks", r.Weeks, len(submitters))
	}
	total := 0
	eachDay(func(_, _ int, jobs []*sim.Job) { total += len(jobs) })
	if total > maxMadeJobs {
		return nil, fmt.Errorf("%w; make fewer weeks", errTooManyMade)
	}
	c, mark := copier{jobs: make([]sim.Job, 0, total)}, unusedMark(jobs)
	eachDay(func(day, from int, jobs []*sim.Job) {
		if len(jobs) > 0 {
			c.suffix = mark + strconv.Itoa(day+1)
		}
		for _, j := range jobs {
			c.add(j, j.Submit+sim.Time(day-from)*units.Day)
		}
	})
	sim.SortJobs(c.jobs)
	return dropLooseDependencies(c.jobs), nil
}

// likeDay picks one of the trace's days: on the same day of the week, if there
// are two or more of each to pick from.
func likeDay(day, days int, u float64) int {
	if days < 14 {
		return int(u * float64(days))
	}
	weekday := day % 7
	return weekday + 7*int(u*float64((days-weekday+6)/7))
}

func groupBySubmitter(jobs []sim.Job) []submitter {
	var all []submitter
	numbers := map[string]int{}
	for i := range jobs {
		j := &jobs[i]
		name := cmp.Or(j.Owner.User, j.Owner.Account, j.Owner.Queue)
		n, known := numbers[name]
		if !known {
			n, numbers[name] = len(all), len(all)
			all = append(all, submitter{name, map[int][]*sim.Job{}})
		}
		day := int((j.Submit - jobs[0].Submit) / units.Day)
		all[n].days[day] = append(all[n].days[day], j)
	}
	return all
}
